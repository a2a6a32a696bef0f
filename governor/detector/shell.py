"""Just enough of the shell's grammar to see which programs a command line runs. Nothing is executed."""

import re
from typing import NamedTuple

from .vocabulary import PREFIXES, TAKE_NO_SUBCOMMAND, TIMERS, VIEWERS

# A command line is understood up to here. The rest still tells one call from another.
MAX_PARSED = 8192

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<heredoc><<-?[ ]*['"]?(?P<marker>\w+)['"]?)
      | (?P<redirect>\d?>[>&|]?|&>>?)
      | (?P<end>&&|\|\||[;&|()\n])
      | (?P<word>(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)""",
    re.VERBOSE,
)
_NO_QUOTES = str.maketrans("", "", "'\"")
_SHELLS = ("sh", "bash", "zsh")


class CommandLine(NamedTuple):
    commands: list[list[str]]  # each is a program's bare name, then its arguments
    canonical: str  # the same for lines that differ only in spacing, quoting, comments or labels
    labels: tuple[str, ...]  # fixed texts that `echo` prints around the output of other commands
    writes: bool  # whether any output goes into a file
    replaced: str  # the file, if all that the line does is to replace one with a given text

    @property
    def heads(self) -> str:
        """Each program with the words that may be its subcommand, as in `npm run test`."""
        heads = (words[: 1 if words[0] in TAKE_NO_SUBCOMMAND else 3] for words in self.commands)
        return " ".join(word for words in heads for word in words if " " not in word)

    @property
    def is_timed(self) -> bool:
        """Whether a command starts with a program that takes a timing, or asks curl for one."""
        starts = (line.partition(" ")[0] for line in self.canonical.split("\n"))
        return not TIMERS.isdisjoint(starts) or "%{time_" in self.canonical

    @property
    def shown(self) -> str:
        """The file, if all that the line does is to show one."""
        return self.commands[0][-1] if len(self.commands) == 1 and self.commands[0][0] in VIEWERS else ""


class _Command:
    def __init__(self, before: str) -> None:
        self.words: list[str] = []
        self.files: list[tuple[str, str]] = []  # each redirect's operator and its file
        self.before, self.after = before, ""  # the operators on either side

    @property
    def is_label(self) -> bool:
        """Whether it prints a fixed text that is no answer, as the `yes` of `test -f a && echo yes` is."""
        if self.words[:1] != ["echo"] or self.files or any("$" in word or "`" in word for word in self.words):
            return False
        follows_always = self.before in (";", "\n") and not self.after
        return follows_always or (self.before != "||" and self.after in (";", "\n", "&&"))


def parse(line: str) -> CommandLine:
    commands, documents = _split(line[:MAX_PARSED].replace("\\\n", " "))
    real = [command for command in commands if not command.is_label] or commands
    labels = tuple(" ".join(c.words[1:]) for c in commands if c.is_label and real is not commands)
    files = [file for command in real for file in command.files]
    parts = [*(" ".join(command.words) for command in real), *documents, *(name for _, name in files)]
    programs = [run for command in real if (run := _unwrapped(command.words))]
    only_prints = all(words[0] in ("cat", "echo", "printf", "cd") for words in programs)
    replaced = files[0][1] if only_prints and len(files) == 1 and files[0][0] == ">" else ""
    writes = bool(files)
    for inner in [parse(script) for words in programs if (script := _script(words))]:
        programs += inner.commands
        writes |= inner.writes
    return CommandLine(programs, "\n".join([*parts, line[MAX_PARSED:]]), labels, writes, replaced)


def joined(words: list[str]) -> str:
    """The command line of an argument vector; for `bash -lc SCRIPT`, the script."""
    quoted = (word if word.isalnum() else "'" + word.replace("'", "") + "'" for word in words)
    return _script(words) or " ".join(quoted)


def _split(text: str) -> tuple[list[_Command], list[str]]:
    """The simple commands of a line, and the bodies of its here-documents."""
    commands, documents = [_Command("")], []
    marker = redirect = None
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token.lastgroup == "heredoc":
            marker = token["marker"]
        elif token.lastgroup == "end":
            commands[-1].after = token[0]
            commands.append(_Command(token[0]))
            if marker and token[0] == "\n":
                body = text[position - 1 :].partition(f"\n{marker}")[0]
                documents.append(body)
                position += len(body) + len(marker)
                marker = None
        elif token.lastgroup == "word":
            word = token[0].translate(_NO_QUOTES)
            if not redirect:
                commands[-1].words.append(word)
            elif not (word.startswith("/dev/") or word.isdigit()):
                commands[-1].files.append((redirect, word))
        redirect = token["redirect"]
    return [command for command in commands if command.words or command.files], documents


def _script(words: list[str]) -> str | None:
    """The SCRIPT of `bash -lc SCRIPT`."""
    runs_one = len(words) == 3 and words[0].rpartition("/")[2] in _SHELLS and words[1].startswith("-")
    return words[2] if runs_one else None


def _unwrapped(words: list[str]) -> list[str]:
    """`sudo A=1 timeout 5 /bin/rm x` runs `rm x`."""
    for index, word in enumerate(words):
        if word and not (word in PREFIXES or "=" in word or word[0] in "-0123456789"):
            return [word.rpartition("/")[2], *words[index + 1 :]]
    return []
