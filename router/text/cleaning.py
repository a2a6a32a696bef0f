"""Reduce a message to the words its author typed.

People paste logs, code and other people's words into a chat, and none of that says how they feel.
Every pattern here is anchored or bounded, so time grows linearly with the text.
"""

import re

# People put their own words before or after a paste, so a longer message is read from both ends.
MAX_CHARS = 8000

_PLAIN_MARKS = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "´": "'", "“": '"', "”": '"', "„": '"', "\ufeff": None, "\u200b": None}
)
_FENCES = ("```", "~~~")
_PASTED_LINE_STARTS = (">", "$ ", "+++", "--- a/", "@@", "diff --git", "Traceback (", 'File "', "npm ", "//")
_CODE_LINE_ENDS = ("{", "}", ");", "};", "),", "],", '",', "):")
_FILE_ENDINGS = (
    *(".c", ".cpp", ".cs", ".css", ".csv", ".env", ".go", ".h", ".html", ".java", ".js", ".json", ".jsx"),
    *(".log", ".md", ".php", ".png", ".py", ".rb", ".rs", ".sh", ".sql", ".toml", ".ts", ".tsx", ".txt"),
    *(".vue", ".xml", ".yaml", ".yml"),
)

# Each pattern is compiled only when a message has a character that it needs, as compiling is slow.
_LOG_LINE = (
    r"\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d|\d\d:\d\d:\d\d|at \S+ \(|E {3}|Caused by:"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|CRITICAL|FAILED|FAIL)\b|(?:error|warning|fatal|panic)[:\[])"
)
_LOG_MARKS = ("Error", "Exception", "ERROR", "FATAL", "WARN", "INFO")
_LOG_TAIL = (
    r"(?:\b(?:\w{0,40}(?:Error|Exception)|ERROR|FATAL|WARN|WARNING): |\[(?:ERROR|WARN|INFO|FATAL)\]"
    r"|\d\d:\d\d:\d\d\S{0,12} [A-Z]{4})(?:(?![.?!] )[ -~])*"
)
# What a chat's own formatting leaves around a person's words. Any other pair of tags holds a paste.
_FORMATTING = r"</?(?:b|i|u|em|strong|p|br ?/?)>|&nbsp;"
_QUOTATIONS = (
    ("`", r"`[^`\n]{1,400}`"),
    ("</", r"(?s)<([a-z][\w-]{0,40})[^<>\n]{0,200}>(?:(?!<\1).){0,4000}?</\1>"),
    ('"', r'"[^"]{1,600}"'),
    ("'", r"(?<![A-Za-z0-9])'(?:[^'\n]|(?<=\w)'(?=[a-z])){1,200}'(?![A-Za-z0-9])"),
    ("「", r"「[^「」]{1,600}」"),
    ("『", r"『[^『』]{1,600}』"),
    ("«", r"«[^«»]{1,600}»"),
)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def own_words(text: str) -> str:
    """The author's own words. Capitals, punctuation, emoji and line breaks stay."""
    text = _shorten(text)
    if not text.isascii():
        import unicodedata

        text = _shorten(unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS)))
    text = _without_quotations("\n".join(_typed_lines(text)))
    if any(mark in text for mark in "/_.\\@") or "--" in text:
        text = re.sub(r"[\w@~./\\:=?&%#-]+", _unless_identifier, text, flags=re.ASCII)
    return "\n".join(" ".join(line.split()) for line in text.split("\n") if line.strip())


def split_words(cleaned: str) -> list[str]:
    """Chinese and Japanese are written without spaces, so each of their characters is a word."""
    found: list[str] = _WORD.findall(cleaned)
    if cleaned.isascii():
        return found
    return "".join(f" {char} " if is_unspaced(char) else char for char in " ".join(found)).split()


def is_unspaced(char: str) -> bool:
    """Whether this is a kana or a Han character."""
    return "\u3040" <= char <= "\u30ff" or "\u3400" <= char <= "\u9fff"


def _shorten(text: str) -> str:
    if len(text) <= MAX_CHARS:
        return text
    half = MAX_CHARS // 2 - 8  # leaves room for the fences below
    head, tail = text[:half], text[-half:]
    # If the cut goes through a code block, close and reopen it, or prose would be read as code.
    closing = "\n```" if head.count("```") % 2 else ""
    opening = "```\n" if text.count("```", 0, -half) % 2 else ""
    return f"{head}{closing}\n{opening}{tail}"


def _typed_lines(text: str) -> list[str]:
    for fence in _FENCES:
        text = "\n".join(text.split(fence)[::2])
    lines = text.strip().splitlines()
    typed = [line for line in lines if not _is_pasted(line, alone=len(lines) == 1)]
    return [re.sub(_LOG_TAIL, " ", line) if _may_hold_a_log(line) else line for line in typed]


def _may_hold_a_log(line: str) -> bool:
    return line.count(":") > 1 or any(mark in line for mark in _LOG_MARKS)


def _is_pasted(line: str, *, alone: bool) -> bool:
    bare = line.strip()
    if alone:
        # With nothing around it, "npm test still fails" or "FAILED AGAIN" is the person speaking.
        return ":" in bare[:24] and re.match(_LOG_LINE, bare) is not None
    if line.startswith(("    ", "\t")) and not bare.startswith(("- ", "* ")):
        return True
    if bare.startswith(_PASTED_LINE_STARTS) or bare.endswith(_CODE_LINE_ENDS):
        return True
    return re.match(_LOG_LINE, bare) is not None


def _without_quotations(text: str) -> str:
    if "<" in text or "&" in text:
        text = re.sub(_FORMATTING, " ", text)
    bare = text.strip()
    if bare[:1] == bare[-1:] == '"' and bare.count('"') == 2:
        text = bare[1:-1]  # quotes round the whole message come from a shell or a host
    for mark, pattern in _QUOTATIONS:
        if mark in text and (mark != "'" or text.count(mark) > 1):
            text = re.sub(pattern, " ", text)
    return text


def _unless_identifier(match: re.Match[str]) -> str:
    """Drop a URL, path, flag or name in code, and keep the punctuation that follows it."""
    token = match[0].rstrip(".:?")
    is_identifier = (
        "_" in token.strip("_")
        or "\\" in token
        or token.count("/") > 1
        or token.startswith(("@", "/", "./", "~/", "www."))
        or (token.startswith("--") and token[2:3].isalpha())
        or token.endswith(_FILE_ENDINGS)
    )
    return " " + match[0][len(token) :] if is_identifier else match[0]
