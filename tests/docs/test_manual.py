"""The manual says what the code does."""

import re
import tomllib

import click
import pytest

from storage.config import Config, config_file, load_config
from tests.docs.references import DOCS, REFERENCES, commands
from tui.app.keymap import check_actions

ROOT = DOCS.parent
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]}


@pytest.mark.parametrize("name", REFERENCES)
def test_the_references_are_current(name):
    assert PAGES[DOCS / name] == REFERENCES[name](), "Run `python3 run.py references`."


def test_every_link_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.+)", PAGES.get(path, ""))
        return {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}

    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            broken += [(page.name, name, anchor)] * (not target.exists() or anchor not in anchors(target))
    assert not broken


def test_the_readme_lists_every_page():
    assert not [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in PAGES[ROOT / "README.md"]]


def test_options_in_examples_exist():
    known = {
        context.command_path: {name for param in context.command.get_params(context) for name in param.opts}
        for context in commands()
    }
    used = [
        (page.name, command, option)
        for page, text in PAGES.items()
        for command in known
        for arguments in re.findall(rf"{command}\b([^`\n#|&]*)", text)
        for option in re.findall(r" (--[a-z-]+)", arguments)
    ]
    assert used and not [entry for entry in used if entry[2] not in known[entry[1]]]


def test_every_option_is_explained():
    options = [(c.command_path, p) for c in commands() for p in c.command.params if isinstance(p, click.Option)]
    assert not [(command, option.name) for command, option in options if not option.help]


def test_the_configs_example_works_and_shows_every_setting():
    example = re.search(r"(?s)```toml\n(.*?)```", PAGES[DOCS / "config.md"])[1]
    config_file().parent.mkdir(parents=True)
    config_file().write_text(example)
    check_actions(load_config().keys)
    rows = re.findall(r"(?m)^\| `([a-z_]+)` \|", PAGES[DOCS / "config.md"])
    assert list(tomllib.loads(example)) == rows == list(Config.__struct_fields__)


def test_the_architecture_page_matches_the_folders():
    packages = {
        file.parent.relative_to(ROOT).as_posix()
        for top in ("ninefold", "storage", "tui")
        for file in (ROOT / top).glob("*/__init__.py")
    }
    named = set(re.findall(r"(?m)^\| `((?:ninefold|storage|tui)/\w+)/` \|", PAGES[DOCS / "architecture.md"]))
    assert named == packages
