"""Every sentence that can reach a prompt. Each says what to do, and none says how the person feels.

A need does not tell us what the person asked for: "you broke it" may go on "do not fix it". So a sentence
orders no fix, question, test or list of its own, and defers to the person wherever the two could differ.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Instruction(NamedTuple):
    brief: str
    english: str
    chinese: str


INSTRUCTIONS = {
    "halt": Instruction(
        "Stop now and report.",
        "Stop the current action now. Say what has already run, then follow the user's direction.",
        "立即停止当前操作，说明已经执行了哪些内容，再按用户的指示继续。",
    ),
    "speed": Instruction(
        "Go straight to what was asked.",
        "Go straight to what the user asked for, and add nothing to it.",
        "直接处理用户要求的事，不做多余的事。",
    ),
    "repair": Instruction(
        "Address what went wrong, as asked.",
        "Start from what went wrong, and deal with it in the way the user asked.",
        "从出问题的地方入手，按用户要求的方式处理。",
    ),
    "evidence": Instruction(
        "Evidence first, unless asked otherwise.",
        "Start with the basis: the file, command or output that shows it, unless the user said not to.",
        "先给出依据（文件、命令或输出），用户说不需要时除外。",
    ),
    "scope": Instruction(
        "Keep to the stated scope.",
        "Stay within the limits the user set, and work in the way they asked.",
        "严格遵守用户划定的范围，按用户要求的方式来做。",
    ),
    "clarity": Instruction(
        "Be plain, in the form asked for.",
        "Use plain words, and give as much or as little detail as the user wants.",
        "用通俗的话来讲，详略以用户的要求为准。",
    ),
    "closeout": Instruction(
        "Keep what works; do only what is asked.",
        "Do only what the user asks, and otherwise keep what works as it is.",
        "只做用户要求的事，其余现有成果保持不变。",
    ),
    "options": Instruction(
        "Help with the choice, as asked.",
        "Help with the choice, in the form the user asked for.",
        "按用户要求的形式，帮助用户做出选择。",
    ),
    "new_path": Instruction(
        "Repeat no failed attempt unless asked.",
        "Do not repeat an attempt that failed, unless the user asks for it.",
        "不要重复已经失败的做法，用户要求时除外。",
    ),
    "rethink": Instruction(
        "Question the last approach, within what was asked.",
        "The last approach did not work. Question its assumptions, within what the user asked for.",
        "上一次的做法没有奏效。在用户要求的范围内，重新审视它的前提。",
    ),
    "status": Instruction(
        "Say where the work stands, unless asked not to.",
        "Say whether the work is still running and where it stands, unless the user wants no report.",
        "说明任务是否还在运行、进展到哪一步，用户说不用汇报时除外。",
    ),
    "progress": Instruction(
        "Post progress, unless asked not to.",
        "Post short progress updates as you work, unless the user wants none.",
        "工作过程中简短汇报进度，用户说不用汇报时除外。",
    ),
}


def addendum(names: Sequence[str], *, chinese: bool) -> str:
    if chinese:
        return "".join(INSTRUCTIONS[name].chinese for name in names)
    return " ".join(INSTRUCTIONS[name].english for name in names)


def overlay(names: Sequence[str]) -> str:
    return " ".join(INSTRUCTIONS[name].brief for name in names)


def question(*, chinese: bool) -> str:
    """What to ask a user who is lost and has not said where."""
    return "你想先弄清楚哪一部分？" if chinese else "Which part should I go over first?"
