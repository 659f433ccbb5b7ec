"""Replay every file below tests/transcripts."""

import pytest
from harness.toolchains import ROOT
from harness.transcript import Transcript, replay

FOLDER = ROOT / "tests/transcripts"


def cases():
    for path in sorted(FOLDER.rglob("*.transcript")):
        transcript = Transcript.read(path)
        name = str(path.relative_to(FOLDER).with_suffix(""))
        for variant in transcript.variants():
            suffix = "-" + "".join(variant) if "variants" in transcript.header else ""
            yield pytest.param(transcript, variant, id=name + suffix)


@pytest.mark.parametrize(("transcript", "variant"), cases())
def test_transcript(transcript, variant):
    replay(transcript, variant)
