"""Removes pasted code and logs."""

import re

_FENCES = ("```", "~~~\n")
_CODE_LINE_STARTS = ("$ ", "+++ ", "--- a/", "@@ ", "diff --git", "Traceback (", 'File "', "npm ERR", "// ")
_CODE_LINE_ENDS = ("{", "}", ");", "};", "],", '",')
_LOG_LINE = (
    r"\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:|\d\d:\d\d:\d\d|at \S+ \(\S+:\d|Caused by:"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|CRITICAL|FAILED|error|fatal|panic)(?:[:\[\]]| \S*[:/])"
    r"|[\w.]{0,80}(?:Error|Exception): )"
)


def without_pastes(text: str) -> str:
    for fence in _FENCES:
        if text.startswith(fence) or f"\n{fence}" in text or text.count(fence) > 1:
            text = "\n".join(text.split(fence)[::2])
    lines = text.split("\n")
    text = "\n".join(line for line in lines if not _is_pasted(line, alone=len(lines) == 1))
    # The sentence around inline code needs a word in its place.
    return re.sub(r"`[^`\n]{1,400}`", "`code`", text) if "`" in text else text


def _is_pasted(line: str, *, alone: bool) -> bool:
    bare = line.strip()
    if not alone:
        is_indented_code = line.startswith(("    ", "\t")) and any(mark in bare for mark in "=(_:;")
        if is_indented_code or bare.startswith(_CODE_LINE_STARTS) or bare.endswith(_CODE_LINE_ENDS):
            return True
    return (":" in bare or "]" in bare) and re.match(_LOG_LINE, bare) is not None
