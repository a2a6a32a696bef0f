"""What a tool's result says, and digests by which it is compared with earlier results."""

import re
from zlib import crc32

from ..inputs import as_text, digest, without_wrappers
from .calls import Call

# A result shorter than this is a message from the tool, and not content that the tool fetched. In a longer
# one, a status stands within this many characters of an end.
MESSAGE = 300

# All phrases and patterns are in lower case. Patterns are compiled on first use.
# What hosts add to a result that is new at each call. A pattern is tried only if its key is in the text.
_ENVELOPES = {
    "chunk id: ": r"chunk id: \w+",
    "wall time": r"wall time:? [\d.]+",
    '"telemetry"': r'"telemetry": ?\{(?:[^{}]|\{[^{}]{0,200}\}){0,400}\}',
    '"duration': r'"duration\w{0,9}": ?[\d.]+',
    '"tookms"': r'"tookms": ?\d+',
    "(session ": r"command still running \(session [^\n]*",
    "request": r"request[_ -]?id[\"':= ]{1,4}[\w-]+",
    "[ref": r"\[ref[=_]\w+",
    "uid=": r"uid=\d+_\d+",
}
# The minutes and seconds of a clock, and a Unix time.
_CLOCKS = r":\d\d:[\d.]+|1[6-9]\d{8,11}\b"
_DURATIONS = r"\d(?<![a-z\d.]\d)[\d.]{0,12} ?(?:m?s\b|sec|min|毫?秒)"
# In a failure, also a line number or an id. An edit above it moves the first, and each try has its own id.
_PLACES = r":\d+|line \d+|\(\d+,\d+\)|\n[ >]{0,9}\d+ ?\||\b(?:0x)?[\da-f][\da-f-]{7,}\b"

# Whatever the host says, a call failed if its result opens with a refusal.
_REFUSALS = (
    *("blocked by ", "blocked:", "permission denied", "<tool_use_error>", "approval required"),
    *("permission to use ", "permission for this ", "claude requested permissions"),
    "the user doesn't want to",
)
# So did one whose result opens like this,
_ERROR_OPENING = (
    r"(?:an )?(?:error|exception|fatal|failure)(?::| occurred| calling| executing)|traceback \(|failed to "
    r"|[\w ]{1,30} failed:"
    r'|\{[^{]*(?:"error": ?"(?!"|false)|"(?:ok|success)": ?false|"iserror": ?true|"status": ?"error")'
)
# or a command whose output ends with a verdict of failure, or with an error.
_VERDICT = r"[1-9] (?:failed|failing)\b|\nfail(?:ed)?\s|exited with code [1-9]"
_ERROR = r"error(?::|\[| ts\d)|: command not found|: permission denied|no such file or directory"
# A page that is not there may come as a success.
_MISSING_PAGES = ("404 not found", "page not found", '"status": 404', '"status":404', "404: not found")
# Words that only hint at trouble, for the score to weigh.
_TROUBLE = frozenset(b"error failed fail cannot unable invalid denied unknown timeout exception".split())

# A result with only these words is a host's envelope around no output.
_SILENCE = frozenset(
    b"""command process exit exited exitcode returncode with code status output stdout stderr error null none
    undefined false interrupted isimage original token count seconds value result tool calls made success
    completed ok done no bash nooutputexpected""".split()
)
# The thing that was asked for is not there, or its host does not answer. That tells nothing about another.
# The space before "enotfound" keeps it from matching "ModuleNotFoundError".
ABSENT = (
    *("not found", "no such", "does not exist", "no match", "no result", "404", "403", "refused"),
    *("timed out", "no route", "unreachable", "packet loss", "not resolve", "not_resolved", " enotfound"),
)
# It asks to be tried again: a job that is not done, or a fault that may pass.
UNFINISHED = (
    *("running", "pending", "queue", "progress", "starting", "processing", "waiting", "building", "loading"),
    *("provisioning", "creating", "deploying", "compiling", "installing", "initializing", '"working"'),
    *("not ready", "not yet", "no new output", "still being", " eta ", '"done": false'),
)
PASSING = ("429", "502", "503", "504", "rate limit", "overloaded", "temporar", "timed out", "connection re")
# The call is wrongly written, whatever it is about.
MISWRITTEN = (
    *("syntax", "unrecognized", "not a valid", "validation", "unknown column", "unknown tool"),
    *("unknown option", "invalid option", "invalid tool", "missing required"),
)
# The fault lies in the call itself, so it cannot come out differently next time.
MALFORMED = (*MISWRITTEN, "command not found", "doesn't exist")
# The host dropped the call, because another that was asked for with it failed or a person wrote.
CANCELLED = ("sibling tool call", "cancelled parallel", "skipped due to queued", "tool execution cancelled")
# The job that is polled does not exist, or has ended.
_JOB_IS_OVER = (
    r"\b(?:no|no such|no active|unknown) (?:session|process|task|job|shell)\b(?! available)|process exited"
    r"|\b(?:session|process|task|job) \S+ not found|stat(?:us|e)\W+(?:completed|exited|killed|failed|cancel)"
)
# How a flag is spelt by a host that writes every value as text.
_FLAGS = {"true": True, "false": False, "null": None, "none": None}
# Leaves only letters, digits and spaces. A byte of another script becomes a capital, so its words are words.
_PLAIN = bytes(65 + byte % 26 if byte > 127 else byte if chr(byte).isalnum() else 32 for byte in range(256))


class Result:
    """Its three digests ignore more and more: `exact`, then `content`, then `wording`."""

    def __init__(self, call: Call, result: object, error: object) -> None:
        """`error` is True, False, the error itself, or None when it is not known."""
        if isinstance(error, str) and len(error) < MESSAGE:
            error = _FLAGS.get(error.strip().lower(), error)
        raw = as_text(result)
        if error and error is not True and (reason := as_text(error)) != raw:
            raw = f"{reason}\n{raw}"
        text = _without_envelope(raw)
        self.is_message = len(text) < MESSAGE
        self._ends = text if self.is_message else f"{text[:MESSAGE]}\n{text[-MESSAGE:]}"
        self.failed = _failed(call, text, error)

        text = re.sub(_CLOCKS, " ", text)
        self.exact = digest(text)
        text = re.sub(_DURATIONS, " ", text)
        parts = _tokens(re.sub(_PLACES, " ", text) if self.failed else text)
        if call.label or (self.is_message and (self.failed or call.target or call.kind == "wait")):
            # Without the words that it quotes from the call, "a: denied" is like "b: denied".
            quoted = set(_tokens((call.label or call.text).lower()))
            if not self.failed:  # a file may well mention its own name
                quoted.difference_update(_tokens(call.target.lower()))
            parts = [part for part in parts if part not in quoted]
        self.words = list(filter(bytes.isalpha, parts))
        self.figures = len(parts) - len(self.words)  # numbers, and words with a digit in them
        self.total = sum(int(part[:9]) for part in filter(bytes.isdigit, parts)) % 2**32
        # Ignores numbers, ids and order.
        self.wording = sum(map(crc32, self.words)) % 2**32
        # Ignores durations and punctuation. A session's own usage rises with each look, and is no news.
        self.content = self.wording if "own usage" in call.traits else crc32(b" ".join(parts))

    @property
    def is_silent(self) -> bool:
        """The tool printed nothing. A bare number is an answer, where one in an envelope is an exit code."""
        return self.is_message and _SILENCE.issuperset(self.words) and bool(self.words or not self.figures)

    @property
    def is_foreign(self) -> bool:
        """It is a message in a script that the phrases here hardly cover."""
        return self.is_message and not self._ends.isascii() and bool(re.search(r"[^\W\0-\x7f]", self._ends))

    @property
    def hints_at_trouble(self) -> bool:
        return not (_TROUBLE.isdisjoint(self.words[:40]) and _TROUBLE.isdisjoint(self.words[-40:]))

    @property
    def job_is_over(self) -> bool:
        return "running" not in self._ends and bool(re.search(_JOB_IS_OVER, self._ends))

    def says(self, phrases: tuple[str, ...]) -> bool:
        """Whether one of the phrases is near either end."""
        return any(map(self._ends.__contains__, phrases))


def _tokens(text: str) -> list[bytes]:
    """The words and numbers of a text, which must be in lower case."""
    if not text.isascii():  # Chinese puts no space around a number
        text = " ".join(re.split(r"([^\0-\x7f]+)", text))
    return text.encode("utf-8", "replace").translate(_PLAIN).split()


def _without_envelope(raw: str) -> str:
    text = without_wrappers(raw).lower().strip()
    if "\\" in text:  # it may be JSON text
        text = text.replace("\\n", "\n").replace('\\"', '"')
    for cue, pattern in _ENVELOPES.items():
        if cue in text:
            text = re.sub(pattern, "", text)
    return text


def _failed(call: Call, text: str, error: object) -> bool:
    """The host's flag misses much: a pipe hides an exit code, and a refusal or a 404 comes as a success."""
    opening, ending = text[:MESSAGE], f"\n{text[-MESSAGE:]}"
    may_only_say_no = "question" in call.traits and call.kind == "read"
    if error:
        return not may_only_say_no or opening.startswith(_REFUSALS) or bool(re.search(_ERROR, ending))
    if opening.startswith(_REFUSALS):
        return True
    fetches = call.kind != "write" and "://" in call.text
    if fetches and any(map(text[: 4 * MESSAGE].__contains__, _MISSING_PAGES)):
        return True
    if may_only_say_no or (call.kind == "read" and error is not None and "url" not in call.traits):
        return False  # what it read may well be about errors
    reads_ending = "code" in call.traits or error is None
    if reads_ending and re.search(_VERDICT, ending):
        return True
    if " passed" in ending or " passing" in ending:  # tests that pass may log errors
        return False
    return bool(re.match(_ERROR_OPENING, opening) or (reads_ending and re.search(_ERROR, ending)))
