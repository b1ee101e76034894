"""The docs' examples run, their commands parse, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import sklearn

from evenhand.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    """Fenced code, but for any that stands under the comment "not run"."""
    pattern = r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```"
    found = re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [code for skipped, own, code in found if own == language and not skipped]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, quick_panel):
    names = {"__name__": __name__}
    with sklearn.config_context():  # a page may change it
        for code in blocks(page, "python"):
            exec(compile(code, str(page), "exec"), names)
    assert any(str(getattr(own, "__module__", own)).count("evenhand") for own in names.values())


@each_page
def test_every_command_exists_and_has_the_flags_shown(page):
    for line in "".join(blocks(page, "")).replace("\\\n", " ").splitlines():
        if line.startswith("evenhand "):
            words = shlex.split(re.sub(r"[\[\]()|]", " ", line), comments=True)[1:]
            chain, apps, _ = app.parse_commands(words)
            assert chain, line
            known = {name for own in apps[-1].assemble_argument_collection() for name in own.names}
            assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
