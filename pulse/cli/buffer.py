"""`pulse buffer`."""

import argparse
import re
import sys
import time

from pulse.base.errors import InputError
from pulse.base.message import MAX_TEXT, ROLES, Message, clean_id
from pulse.base.validate import decode
from pulse.cli.arguments import Parser, unattended_config
from pulse.store.buffer import Buffer
from pulse.store.log import Log

# Far more than MAX_TEXT needs in any encoding. The rest of a longer stream is left unread.
_MAX_STDIN_BYTES = 16 * 1024 * 1024
_FLAGS = ("--author", "--answers", "--channel", "--room", "--private", "--workspace", "--config")
# Put before a word so that argparse does not take it for a flag. No real argument can hold it.
_LITERAL = "\0"


def buffer(argv: list[str]) -> int:
    parser = Parser("buffer")
    parser.add_argument("role", metavar="user|assistant", help="who wrote it")
    parser.add_argument(
        "text", metavar="TEXT", help=f"the message, cut at {MAX_TEXT} characters; - reads stdin"
    )
    parser.add_argument("--author", metavar="ID", help="the person who wrote it")
    parser.add_argument(
        "--answers", metavar="ID", help="whom a reply is to (default: the last to write in the channel)"
    )
    parser.add_argument("--channel", metavar="ID", help="where it was written")
    parser.add_argument("--room", metavar="ID", help="the channel's community (default: the channel)")
    parser.add_argument(
        "--private", action="store_true", help="a direct message: it moves only that chat's mood"
    )
    args = _parse(parser, argv)
    config = unattended_config(args)
    if args.answers and args.role == "user":
        parser.error("--answers is for the assistant's replies")

    text = args.text
    if text == "-" and args.role in ROLES:
        text = decode(sys.stdin.buffer.read(_MAX_STDIN_BYTES), errors="replace")
    message = Message.new(
        args.role,
        text,
        now=time.time(),
        author=args.author,
        channel=args.channel,
        private=args.private,
        room=args.room,
        answers=clean_id("author", args.answers),
    )
    if config.mood_is_off_in(message.channel):
        return 0
    Buffer(config).append(message)
    if len(message.text) == MAX_TEXT < len(text.strip()):
        Log(config.paths.log).warn(f"a long message was cut to its first {MAX_TEXT} characters")
    return 0


def _parse(parser: Parser, argv: list[str]) -> argparse.Namespace:
    """After the role, chat such as `-_-` or `--help` is the text, and not a flag."""
    flags = _FLAGS if set(argv) & set(ROLES) else (*_FLAGS, "-h", "--help")
    words = [word if word == "--" or word.partition("=")[0] in flags else _LITERAL + word for word in argv]
    try:
        args = parser.parse_args(words)
    except InputError:
        if not argv or not re.match(r"--\w+=", argv[-1]):
            raise
        args = parser.parse_args([*words[:-1], _LITERAL + argv[-1]])  # The text looks like `--author=ID`.
    texts = {key: value.removeprefix(_LITERAL) for key, value in vars(args).items() if isinstance(value, str)}
    return argparse.Namespace(**{**vars(args), **texts})
