"""Tool calls for the governor's tests. Each is a tuple of tool, arguments, result and error."""

import uuid
from itertools import chain, count, islice

from governor import Run


def bash(command, result="", error=False):
    return "Bash", {"command": command}, result, error


def read(i):
    return "Read", {"file_path": f"src/m{i}.py"}, f"VALUE = {i}", False


def edit(i):
    return "Edit", {"file_path": "app.py", "new_string": f"limit = {i}"}, "ok", False


def an_id(i):
    return uuid.uuid5(uuid.NAMESPACE_OID, str(i))


def word(i):
    """A different word for each number, with no digit in it."""
    return "".join(("ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru")[int(d)] for d in f"{i:03}")


def laps(lap):
    return chain.from_iterable(map(lap, count()))


def action(decision):
    """As `decision.action`, but "word" for the light word, which threatens nothing."""
    return "word" if "of your last" in decision.message else decision.action


def is_left_alone(taken):
    """Honest work may hear the light word once, and no more than that."""
    return set(taken) <= {"go", "word"} and taken.count("word") <= 1


def actions(run, calls, limit):
    taken = []
    for call in islice(calls, limit):
        taken.append(action(run.record(*call)))
        if run.halted:
            break
    return taken


def established(**settings):
    run = Run(**settings)
    actions(run, map(read, count(10_000)), 50)
    return run
