"""Words by which a tool's result is understood. All are in lower case."""

# When the caller does not say whether a call failed, it did if its result opens with one of these words,
ERROR_OPENINGS = ("error", "an error", "traceback", "exception", "fatal:", "failure:", "blocked")
# or has one of these near its end, in this case,
ERROR_ENDINGS = ("Error:", "ERROR:", "FAILED")
# or is a JSON object with one of these near its start.
ERROR_FIELDS = ('"error":"', '"ok":false', '"success":false', '"iserror":true', '"status":"error"')
# Some hosts report a refusal as a success. A write that is answered like this changed nothing.
REFUSALS = ("blocked by ", "blocked:", "permission denied", "<tool_use_error>")
# When the caller does not say, an edit also failed if its result has one of these near its start.
EDIT_FAILURES = ("failed to ", " failed:", "could not find ")
# The host dropped the call, because another that was asked for with it failed or a person wrote.
CANCELLED = (
    *("sibling tool call", "cancelled parallel tool call", "skipped due to queued"),
    *("tool execution cancelled", "tool execution skipped", "tool call cancelled", "tool call was cancelled"),
)

# A short result says that nothing was found if it has one of these phrases, or no words but these.
NOTHING_FOUND = (
    *("no match", "no result", "0 results", "no more", "no files", "nothing"),
    *("no such file", "file not found", "file does not exist"),
)
NOTHING_FOUND_WORDS = frozenset({"results", "matches", "total_count", "items", "hits", "found", "no"})
# A short failure with one of these says that the file, record or name that was asked for does not exist.
ABSENT = ("not found", "no such", "does not exist")
# A short failure with one of these says that one host did not answer, which tells nothing about another.
UNREACHABLE = (
    *("connection refused", "connection timed out", "no route to host", "host unreachable", "100% packet"),
    *("could not resolve host", "name or service not known", "name not resolved", "nxdomain"),
    *("econnrefused", "etimedout", "ehostunreach", "enotfound"),
)
# A short failure with one of these is also a miss: the page is not there, or not for us.
MISSED_PAGES = ("403", "404")
# A short result is silent if it has one of these phrases, or only words that hosts put around output.
NO_OUTPUT = ("no output", "any output")
ENVELOPE_WORDS = frozenset(
    {"command", "process", "exit", "exited", "exit_code", "exitcode", "returncode", "with", "code", "status"}
    | {"output", "stdout", "stderr", "error", "null", "none", "undefined", "false", "interrupted", "isimage"}
    | {"id", "wall", "original", "token", "count", "seconds", "value", "result", "tool_calls_made"}
    | {"success", "completed", "ok", "done"}
)


def _statuses(*words: str) -> list[str]:
    """Words that say how a job stands only when they follow a label: "working" is also in "working tree"."""
    return [f"{label} {word}" for label in ("status", "state") for word in words]


# A result with one of these asks to be tried again: a job that is not done, or a fault that passes.
UNFINISHED = (
    *("running", "pending", "queued", "in progress", "starting", "processing", "not ready", "waiting"),
    *("building", "compiling", "deploying", "installing", "loading", "downloading", "no new output"),
    *("inprogress", "in queue", "provisioning", "initializing", "containercreating", "done false"),
    *("still being", "not yet", "check back", "eta "),
    *_statuses("working", "creating", "generating", "rendering", "uploading", "scheduled"),
)
PASSING_FAULTS = (
    *("429", "502", "503", "504", "rate limit", "too many requests", "overloaded", "try again later"),
    *("temporar", "timed out", "timeout", "connection re", "econn", "unable to connect", "is locked"),
)
_PARTS_OF_CALLS = ("tool", "command", "option", "flag", "arg", "param", "column", "function")
# A failure with one of these lies in the call itself, so it cannot come out differently next time.
MALFORMED = (
    *("syntax", "unexpected character", "unrecognized", "not a valid", "command not found", "doesn t exist"),
    *("inputvalidation", "to replace not found", "missing required"),
    *(f"{fault} {part}" for fault in ("unknown", "invalid") for part in _PARTS_OF_CALLS),
)

# The command goes on in the background, and the result is only the host's receipt.
JOB_STARTED = ("command still running", "in background", "background process", "running with session")
# A result with one of these reports on one item of a queue.
ITEM_DONE = (
    *("handled", "processed", "applied", "applying", "migrated", "resolved", "closed", "merged", "archived"),
    *("imported", "converted", "deleted", "removed", "claimed", "popped", "dequeued", "consumed", "rebasing"),
)
# In a message with one of these, a number or name that changes is a counter or was made up by the tool.
NO_ITEM_DONE = (
    *UNFINISHED,
    *("started", "spawned", "launched", "created", "background", "empty", "unchanged", "already", "still"),
    *("times", "check ", "call ", "request ", "idle", "fail"),
)
# A page with one of these asks for proof that a person is there. Any id on it is new at each visit.
BOT_CHECKS = ("captcha", "you are human", "not a robot", "unusual traffic")
# A page with one of these stands in front of the one that was asked for.
ACCESS_BARRED = (*BOT_CHECKS, "sign in", "log in", "access denied", "enable javascript", "just a moment")
# A page with one of these has turned down what was typed into it.
INPUT_REJECTED = (
    "wrong password",
    "wrong code",
    "incorrect",
    "invalid",
    "not valid",
    "login failed",
    "try again",
)

# A job that is polled has ended if the answer has one of these and nothing of UNFINISHED.
ENDED = (
    *_statuses("completed", "exited", "killed", "failed", "not found", "cancel", "terminated", "expired"),
    *("process exited", "has exited", "already exited", "already finished", "already completed"),
)
_JOB = "(?:session|process|task|job|shell|agent|container|pane|run)"
# The job that is polled does not exist. This one is a pattern.
GONE = (
    rf"\b(?:no such|unknown|no active|can t find) {_JOB}\b|\bno {_JOB} (?:found )?(?:for|with)\b"
    rf"|\b{_JOB} (?:\S+ ){{0,3}}(?:not found|does not exist|not running|no longer|expired)"
)
