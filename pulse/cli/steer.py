"""The commands by which the owner changes what is stored: `pulse mood` and `pulse forget`."""

import time

from pulse.base import validate
from pulse.base.errors import InputError, printable
from pulse.base.message import clean_id
from pulse.cli.arguments import Parser
from pulse.mood import DIMENSIONS
from pulse.owner import forgetting
from pulse.owner.steering import Steering

_VERBS = {"reset": Steering.reset, "undo": Steering.undo, "pause": Steering.pause, "resume": Steering.resume}


def mood(argv: list[str]) -> int:
    parser = Parser("mood")
    parser.add_argument("verb", choices=("set", *_VERBS))
    parser.add_argument(
        "values", nargs="*", default=[], metavar="DIMENSION=VALUE", help="for set, such as warmth=0.8"
    )
    args, config = parser.read(argv)
    if bool(args.values) != (args.verb == "set"):
        parser.error("set, and only set, takes values such as warmth=0.8")

    steering = Steering(config, time.time())
    record = steering.set(_dims(args.values)) if args.verb == "set" else _VERBS[args.verb](steering)
    print(record.describe())
    if args.verb == "pause":
        print("Until `pulse mood resume`, the mood holds still and chat is read without being appraised.")
    return 0


def _dims(values: list[str]) -> dict[str, float]:
    """From `warmth=0.8`, or `warmth 0.8`."""
    words, dims = " ".join(values).replace("=", " ").split(), {}
    if not words or len(words) % 2:
        raise InputError("give each dimension with its value, such as warmth=0.8")
    try:
        for name, value in zip(words[::2], words[1::2], strict=True):
            dimension = validate.under("a dimension", validate.one_of(DIMENSIONS), name)
            dims[dimension] = validate.under(name, validate.number(0, 1), value)
    except ValueError as error:
        raise InputError(str(error)) from None
    return dims


def forget(argv: list[str]) -> int:
    parser = Parser("forget")
    parser.add_argument(
        "author", metavar="AUTHOR", help="their id, such as telegram:1001 or 1001, or their whole name"
    )
    args, config = parser.read(argv)
    author = clean_id("author", args.author)
    if author is None:
        raise InputError("the author is empty")

    who, removed = forgetting.forget(config, author)
    if removed:
        print(printable(f"Forgot {who}: {forgetting.summary(removed)}."))
    else:
        print(printable(f"Nothing is stored about {who}. If Pulse was never told that name, give their id."))
    return 0
