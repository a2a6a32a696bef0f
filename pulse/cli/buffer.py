"""`pulse buffer`."""

import sys
import time
from itertools import islice

from pulse.base.decoding import decode
from pulse.base.message import MAX_TEXT, ROLES, Message
from pulse.cli.arguments import Parser
from pulse.store.buffer import Buffer
from pulse.store.log import Log

# Far more than MAX_TEXT needs in any encoding. The rest of a longer stream is left unread.
_MAX_STDIN_BYTES = 16 * 1024 * 1024
_VALUED_FLAGS = ("--author", "--channel", "--workspace", "--config")


def buffer(argv: list[str]) -> int:
    parser = Parser("buffer")
    parser.add_argument("role", metavar="user|assistant", help="who wrote it")
    parser.add_argument(
        "text", metavar="TEXT", help=f"the message, cut at {MAX_TEXT} characters; - reads stdin"
    )
    parser.add_argument("--author", metavar="ID", help="the person who wrote it")
    parser.add_argument("--channel", metavar="ID", help="where it was written")
    parser.add_argument(
        "--private", action="store_true", help="a direct message: it never shapes the status text"
    )
    args, config = parser.read(_with_text_last(argv))

    text = args.text
    if text == "-" and args.role in ROLES:
        text = decode(sys.stdin.buffer.read(_MAX_STDIN_BYTES), errors="replace")
    message = Message.new(
        args.role, text, now=time.time(), author=args.author, channel=args.channel, private=args.private
    )
    Buffer(config).append(message)
    if len(message.text) == MAX_TEXT < len(text.strip()):
        Log(config.paths.log).warn(f"a long message was cut to its first {MAX_TEXT} characters")
    return 0


def _with_text_last(argv: list[str]) -> list[str]:
    """Chat such as `-_-` or `--help` looks like a flag, so the role and the text are moved behind a `--`."""
    flags: list[str] = []
    role_and_text: list[str] = []
    words = iter(argv)
    for word in words:
        is_text = len(role_and_text) == 1 and (
            word == argv[-1] or word.partition("=")[0] not in _VALUED_FLAGS
        )
        if word == "--":
            role_and_text += words
        elif word in _VALUED_FLAGS:
            flags.append("=".join((word, *islice(words, 1))))
        elif word == "--private" or (word.startswith("-") and not is_text):
            flags.append(word)
        else:
            role_and_text.append(word)
    return [*flags, "--", *role_and_text]
