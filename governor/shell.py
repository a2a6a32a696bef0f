"""Just enough of the shell's grammar to see which programs a command line runs. Nothing is executed."""

import re
from typing import NamedTuple

from .vocabulary import PREFIXES

# A command line is understood up to here. The rest still tells one call from another.
MAX_PARSED = 8192

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<heredoc><<-?[ ]*['"]?(?P<marker>\w+)['"]?)
      | (?P<redirect>\d?>[>&|]?|&>>?)
      | (?P<end>[;&|()\n])
      | (?P<word>(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)""",
    re.VERBOSE,
)
_NO_QUOTES = str.maketrans("", "", "'\"")
_SHELLS = ("sh", "bash", "zsh")


class CommandLine(NamedTuple):
    commands: list[list[str]]  # each is a program's bare name, then its arguments
    redirects: bool  # whether any output goes into a file
    canonical: str  # the same for lines that differ only in spacing, quoting or comments


def parse(line: str) -> CommandLine:
    text = line[:MAX_PARSED].replace("\\\n", " ")
    commands: list[list[str]] = [[]]
    payload = [line[MAX_PARSED:]]
    redirects = False
    marker = previous = None
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token.lastgroup == "heredoc":
            marker = token["marker"]
        elif token.lastgroup == "end":
            commands.append([])
            if marker and token[0] == "\n":
                body = text[position - 1 :].partition(f"\n{marker}")[0]
                payload.append(body)
                position += len(body) + len(marker)
                marker = None
        elif token.lastgroup == "word":
            word = token[0].translate(_NO_QUOTES)
            if previous != "redirect":
                commands[-1].append(word)
            elif not (word.startswith("/dev/") or word.isdigit()):
                redirects = True
                payload.append(word)
        previous = token.lastgroup
    canonical = "\n".join([" ".join(words) for words in commands if words] + payload)
    programs = [run for words in commands if (run := _unwrapped(words))]
    for inner in [parse(script) for words in programs if (script := _script(words))]:
        programs += inner.commands
        redirects |= inner.redirects
    return CommandLine(programs, redirects, canonical)


def joined(argv: list[object]) -> str:
    """The command line of an argument vector; for `bash -lc SCRIPT`, the script."""
    words = [str(word) for word in argv]
    quoted = (word if word.isalnum() else "'" + word.replace("'", "") + "'" for word in words)
    return _script(words) or " ".join(quoted)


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
