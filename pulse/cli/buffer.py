"""`pulse buffer`."""

import sys
import time

from pulse.chat import MAX_TEXT, ROLES, Message
from pulse.cli.arguments import Parser
from pulse.decoding import decode
from pulse.store.buffer import Buffer
from pulse.store.log import Log

# Far more than MAX_TEXT needs in any encoding. The rest of a longer stream is left unread.
_MAX_STDIN_BYTES = 16 * 1024 * 1024
_FLAGS_WITH_VALUES = ("--author", "--channel", "--workspace", "--config")
_FLAGS = (*_FLAGS_WITH_VALUES, "--private", "--help", "--")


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
    """Chat such as `-_-` looks like a flag, so the word after the role is moved behind a `--`."""
    for index, word in enumerate(argv[:-1]):
        if word in ROLES and (index == 0 or argv[index - 1] not in _FLAGS_WITH_VALUES):
            text = argv[index + 1]
            is_last = index + 2 == len(argv)
            is_flag = text in _FLAGS or (not is_last and text.partition("=")[0] in _FLAGS_WITH_VALUES)
            if not is_flag:
                return [*argv[:index], *argv[index + 2 :], "--", word, text]
            break
    return argv
