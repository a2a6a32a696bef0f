import pytest

from governor.detector.calls import Classifier
from governor.detector.results import Result

WRITE = Classifier(None, None).classify("write", {"path": "a", "content": "b"})


@pytest.mark.parametrize(
    ("result", "error", "failed"),
    [
        *(("written", spelling, False) for spelling in ("false", "False", " FALSE ", "null", "", 0, None)),
        *(("written", spelling, True) for spelling in ("true", True, "disk full", OSError("full"))),
        ("errors/a.py written", False, False),
        ("errors/a.py written", "false", False),
        ("errors/a.py written", None, False),
        ("error_page.html written", None, False),
        ("Error handling guide saved", False, False),
        ("Error: read-only disk", None, True),
        ("Blocked by policy", False, True),
        ("<tool_use_error>File has not been read yet.</tool_use_error>", None, True),
        ({"ok": False}, None, True),
        ({"error": "no such file"}, None, True),
        ({"error": "", "bytes": 3}, None, False),
        ({"error": None}, None, False),
        ({"error": "false"}, None, False),
    ],
)
def test_whether_a_call_failed(result, error, failed):
    assert Result(WRITE, result, error).failed is failed


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "error", "failed"),
    [
        ("Bash", "pytest | tail", "1 failed, 7 passed in 0.2s", False, True),
        ("Bash", "pytest | tail", "0 failed, 8 passed in 0.2s", False, False),
        ("Bash", "tsc | head", "a.ts(3,1): error TS2304: Cannot find name", False, True),
        ("Read", "a.py", "Claude requested permissions to read from a.py", False, True),
        ("web_fetch", "https://a.example/b", "<title>404 Not Found</title>", False, True),
        ("Read", "errors.log", "Error: disk full", False, False),
        ("Bash", "grep -r Error: .", "a.py: raise ValueError: no", False, False),
        ("Bash", "npm test", "Error: expected by the test\n40 passed", False, False),
        ("Bash", "grep a b", "", True, False),
        ("exec", "grep a b", "Command exited with code 1", True, False),
        ("exec", "grep a b", "Process exited with code 1", None, False),
        ("Bash", "grep a b", "grep: b: No such file or directory", True, True),
    ],
)
def test_the_result_may_overrule_the_flag(tool, arguments, result, error, failed):
    assert Result(Classifier(None, None).classify(tool, arguments), result, error).failed is failed
