"""What the tests share: toolchains, a terminal and the transcript format."""
