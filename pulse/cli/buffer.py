"""`pulse buffer`."""

import sys
import time

from pulse.base.errors import InputError
from pulse.base.message import MAX_TEXT, ROLES, Message, clean_id
from pulse.base.validate import decode
from pulse.cli import SHARED_FLAGS, split_flags, unattended_config
from pulse.store.buffer import Buffer
from pulse.store.log import Log

# Far more than MAX_TEXT needs in any encoding. The rest of a longer stream is left unread.
_MAX_STDIN_BYTES = 16 * 1024 * 1024
_ID_FLAGS = {
    "--author": "the person who wrote it",
    "--answers": "whom a reply is to (default: the last to write in the channel)",
    "--channel": "where it was written",
    "--room": "the channel's community (default: the channel)",
}
_FLAGS_WITH_A_VALUE = (*_ID_FLAGS, *SHARED_FLAGS)


def buffer(argv: list[str]) -> int:
    if not set(argv) & set(ROLES) and set(argv) & {"-h", "--help"}:
        _print_help()
        return 0
    role, text, flags = _parse(argv)
    config = unattended_config(flags.get("--workspace"), flags.get("--config"))
    if flags.get("--answers") and role == "user":
        raise _refusal("--answers is for the assistant's replies")

    if text == "-" and role in ROLES:
        text = decode(sys.stdin.buffer.read(_MAX_STDIN_BYTES), errors="replace")
    message = Message.new(
        role,
        text,
        now=time.time(),
        author=flags.get("--author"),
        channel=flags.get("--channel"),
        private="--private" in flags,
        room=flags.get("--room"),
        answers=clean_id("author", flags.get("--answers")),
    )
    if config.mood_is_off_in(message.channel):
        return 0
    Buffer(config).append(message)
    if len(message.text) == MAX_TEXT < len(text.strip()):
        Log(config.paths.log).warn(f"a long message was cut to its first {MAX_TEXT} characters")
    return 0


def _parse(argv: list[str]) -> tuple[str, str, dict[str, str]]:
    """The role, the text and the flags. Not by argparse, which takes chat such as `-_-` for a flag."""
    flags, words = _split(argv)
    if len(words) == 1 and argv[-1].startswith(tuple(f"{flag}=" for flag in flags)):
        # The last word looks like `--author=ID`, but it is the only one left to be the text.
        flags, words = _split([*argv[:-1], "--", argv[-1]])
    if len(words) < 2:
        raise _refusal("give the role and the TEXT")
    if len(words) > 2:
        raise _refusal(f"unrecognized arguments: {' '.join(words[2:])[:200]}")
    return words[0], words[1], flags


def _split(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    flags, words = split_flags(argv, _FLAGS_WITH_A_VALUE)
    end = words.index("--") if "--" in words else len(words)
    if bare := next((word for word in words[:end] if word in _FLAGS_WITH_A_VALUE), None):
        raise _refusal(f"{bare} needs a value")
    if "--private" in words[:end]:
        flags["--private"] = ""
    return flags, [word for word in words[:end] if word != "--private"] + words[end + 1 :]


def _refusal(problem: str) -> InputError:
    return InputError(f"{problem} (see pulse buffer --help)")


def _print_help() -> None:
    from pulse.cli.arguments import Parser

    parser = Parser("buffer")
    parser.add_argument("role", metavar="user|assistant", help="who wrote it")
    parser.add_argument("TEXT", help=f"the message, cut at {MAX_TEXT} characters; - reads stdin")
    for flag, meaning in _ID_FLAGS.items():
        parser.add_argument(flag, metavar="ID", help=meaning)
    parser.add_argument(
        "--private", action="store_true", help="a direct message: it moves only that chat's mood"
    )
    parser.print_help()
