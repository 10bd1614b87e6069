"""The manual's relative links and anchors resolve, and its index names every page."""

import re

import pytest

from harness import TOP

INDEX = TOP / "docs/README.md"
MANUAL = sorted((TOP / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The ids that GitHub gives a page's headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        name = plain = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while name in found:
            repeats += 1
            name = f"{plain}-{repeats}"
        found.add(name)
    return found


def links(page):
    """Each relative link as it is written, with the file and the anchor that it names."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path if path else page).resolve(), anchor


@pytest.mark.parametrize(
    "page",
    [TOP / "README.md", TOP / "CHANGELOG.md", *MANUAL],
    ids=lambda page: str(page.relative_to(TOP)),
)
def test_links_resolve(page):
    broken = [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_index_names_every_page():
    named = {INDEX.resolve()} | {file for _, file, _ in links(INDEX)}
    assert not [page for page in MANUAL if page.resolve() not in named]
