"""The manual is true: its transcripts run, and its links lead somewhere."""

import re

import pytest
from harness.manual import replay_page, steps_of
from harness.toolchains import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if steps_of(page.read_text())], ids=lambda page: page.stem
)
def test_transcripts_run(page, tmp_path):
    replay_page(page.read_text(), tmp_path)


@each_page
def test_no_transcript_is_left_out(page):
    text = page.read_text()
    assert len(re.findall(r"^ *(\$ |\(lanedb\) |>)", text, re.M)) == len(steps_of(text))


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {page.name for page in PAGES[1:]}


@pytest.mark.slow
def test_the_tutorials_mended_program_is_clean(tmp_path):
    replay_page(
        """```
$ sed -i 's/sums.i. +=/sycl::group_barrier(item.get_group()); &/' scan.cpp
$ icpx -fsycl -g -O0 scan.cpp -o scan
$ lanedb --check scan; echo status $?
The last total is 64, and should be 64.
status 0
```""",
        tmp_path,
    )
