"""SYCL's types give the same answers on the virtual GPU as on the CPU."""

import pytest
from harness.toolchains import ROOT
from harness.transcript import Transcript, replay


@pytest.mark.parametrize("name", ["types", "constants"])
def test_sycl_on_the_virtual_gpu(name):
    transcript = Transcript.read(ROOT / f"tests/transcripts/sycl/{name}.transcript")
    transcript.lines = [line.replace("> run cpu", "> run gpu") for line in transcript.lines]
    replay(transcript, ["gcc"])
