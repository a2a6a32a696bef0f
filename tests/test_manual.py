"""The manual is the contract: its examples run, its links resolve, and it names every flag and key.

A page's examples run in order, in a scratch home. A comment on the line before a block changes that:
`<!-- not run: REASON -->` skips it, and `<!-- config.json -->` saves it as the workspace's config.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pulse.cli import COMMANDS
from pulse.config import load_config
from pulse.config.schema import ANY_NAME, KEYS
from support.coding_sessions import ClaudeCodeSession
from support.schedulers import Schedulers

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

BLOCK = re.compile(r"^(?:<!-- ([^\n]+) -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# A command is one line, unless it opens a here-document or a loop, or ends in a pipe.
COMMAND = re.compile(r"^\$ (.*<<'END'\n(?s:.*?)^END\n|for (?s:.*?) done.*\n|(?:.*\|\n)*.*\n)", re.MULTILINE)
VARIABLE = {
    "TIME": r"\d{4}-\d\d-\d\d[ T][\d:.+Z]+",
    "PYTHON": r"\S+/bin/python[\d.]*",
    "ID": r"\b[0-9a-f]{8}[0-9a-f-]*\b",
    "DECIMAL": r"-?\d+\.\d+",  # The encoder's numbers differ between versions of onnxruntime.
    "CHART": r"[▁-█░]+",
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def masked(output):
    output = output.replace(str(Path.home()), "~").replace("/home/ada", "~")
    for name, pattern in VARIABLE.items():
        output = re.sub(pattern, name, output)
    return " ".join(output.split())


def is_shown_as(output, shown):
    """Whether the output is what the page shows, where `...` stands for anything."""
    parts = [re.escape(part.strip()) for part in masked(shown).split("...")]
    return re.fullmatch(".*".join(parts), masked(output)) is not None


def run(*command):
    done = subprocess.run(
        command, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    return done.stdout


def examples(page):
    """Runs each example, and yields its source, its output and what the page shows."""
    blocks = BLOCK.findall(text_of(page))
    for index, (comment, language, body) in enumerate(blocks):
        if comment.startswith("not run: "):
            continue
        if comment == "config.json":
            config = Path.home() / ".pulse" / "config.json"
            config.parent.mkdir(mode=0o700, exist_ok=True)
            config.write_text(body)
            load_config()
        elif language == "python":
            yield body, run(sys.executable, "-c", body), blocks[index + 1][2]
        elif language == "console":
            _, *parts = COMMAND.split(body)
            for command, shown in zip(parts[::2], parts[1::2], strict=True):
                yield command, run("sh", "-c", command), shown


@pytest.fixture
def readers_machine(scratch_home, tmp_path, monkeypatch):
    """Pulse on the PATH, stand-ins for cron and systemd, the hosts' folders, and one saved session."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("PYTHONUTF8", "1")
    Schedulers(tmp_path / "schedulers", monkeypatch)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for settings, content in ((".openclaw/openclaw.json", "{}\n"), (".hermes/config.yaml", "model: any\n")):
        (scratch_home / settings).parent.mkdir()
        (scratch_home / settings).write_text(content)
    session = ClaudeCodeSession(scratch_home / ".claude/projects/shop/abc123.jsonl")
    session.prompt("Run the tests.")
    session.command("make test", "12 passed")
    session.stop()
    session.prompt("Now deploy it.")
    for _ in range(18):
        session.command("./deploy", "libfoo is too old", code=2)
    session.stop()


@each_page
def test_every_example_gives_what_the_page_shows(page, readers_machine):
    wrong = [
        f"{source}gave:\n{output}and the page shows:\n{shown}"
        for source, output, shown in examples(page)
        if not is_shown_as(output, shown)
    ]
    assert not wrong, "\n".join(wrong)


def test_an_output_that_has_drifted_is_noticed():
    shown = "2027-01-02 09:41 warmth 0.76\n...\nhalted at call 8\n"
    assert is_shown_as("2030-05-06 07:08 warmth 0.75\nmore\nhalted at call 8\n", shown)
    assert not is_shown_as("2030-05-06 07:08 warmth 0.75\nmore\nhalted at call 9\n", shown)
    assert not is_shown_as("a warning\n", "")


def flags(text):
    return set(re.findall(r"--[a-z][a-z-]*", text)) - {"--help", "--workspace", "--config"}


@pytest.mark.parametrize(
    "command",
    [
        *(f"pulse {name}" for name in COMMANDS),
        "pulse govern replay",
        "python -m router",
        "python -m governor",
    ],
)
def test_every_command_is_listed_with_exactly_its_flags(command):
    row = re.search(rf"^\| `{command}\b(.*?)`", text_of(ROOT / "docs" / "commands.md"), re.MULTILINE)
    help_text = run(sys.executable, "-m", *command.removeprefix("python -m ").split(), "--help")
    assert help_text.startswith("usage:")
    assert flags(row[1]) == flags(help_text)


def setting_names(section, prefix=""):
    for key, value in section.items():
        if isinstance(value, dict) and ANY_NAME not in value:
            yield from setting_names(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def test_every_setting_is_documented():
    manual = "".join(text_of(page) for page in PAGES)
    documented = set(re.findall(r"`([\w.-]+)`", manual))

    def is_documented(name):
        """By its whole name, or with a placeholder for a part that the manual lists elsewhere."""
        parts = name.split(".")
        return name in documented or any(
            ".".join([*parts[:index], placeholder, *parts[index + 1 :]]) in documented and part in documented
            for index, part in enumerate(parts)
            for placeholder in ("HOST", "KIND", "DIMENSION", "TAG")
        )

    assert [name for name in setting_names(KEYS) if not is_documented(name)] == []


def prose(page):
    """The page without its code blocks, where a `#` is no heading."""
    return BLOCK.sub("", text_of(page))


def anchors(page):
    """The headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert [link for link in local_links(page) if not resolves(link, page)] == []


def test_every_file_that_the_architecture_names_exists():
    names = re.findall(r"`([a-z_/]+(?:/|\.py))`", text_of(ROOT / "docs" / "architecture.md"))
    assert names
    assert [
        name for name in names if not (ROOT / name).exists() and not (ROOT / "pulse" / name).exists()
    ] == []
