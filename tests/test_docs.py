"""The manual's Python blocks and the examples' commands run, and the manual's links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
COMMANDS = [
    command
    for example in sorted(ROOT.glob("examples/*.py"))
    for command in re.findall(r"^python -m optibench (.+)$", example.read_text("utf-8"), re.MULTILINE)
]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    space = {"__name__": "__main__"}
    for block in blocks(page):
        exec(compile(block, page.name, "exec"), space)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_example_commands_run(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    arguments = shlex.split(command)
    smaller = ["--runs", 4, "--budget", 500, "--jobs", 1, "--out", tmp_path] if arguments[0] == "compare" else []
    result = cli(*arguments, *smaller)
    assert result.code == 0, result.err
    assert ("passes" if arguments[0] == "check" else arguments[arguments.index("-a") + 1].split(",")[0]) in result.out
