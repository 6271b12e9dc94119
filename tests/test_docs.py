"""The manual names files, pages and headings that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_every_path_in_the_recipes_exists():
    paths = set(re.findall(r"`((?:\w+/)+(?:\w+\.\w+)?)`", (ROOT / "docs/extending.md").read_text()))
    assert len(paths) > 50
    assert not [path for path in paths if not any((base / path).exists() for base in (ROOT, ROOT / "src/yolith"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / file if file else page
        assert linked.exists(), file
        assert not anchor or anchor in anchors(linked), f"{file}#{anchor}"
