"""Every sentence that can reach a prompt. Each says what to do, and none says how the person feels."""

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
        "Act first, reply briefly.",
        "Lead with the most useful action, and keep the first reply short.",
        "先做最有用的那一步，第一条回复保持简短。",
    ),
    "repair": Instruction(
        "Repair first, then explain.",
        "Find the cause and repair it first, check the result, then explain briefly.",
        "先找到原因并修复，验证结果之后再简要说明。",
    ),
    "evidence": Instruction(
        "Evidence first.",
        "Start with the basis: the file, command or output that shows it. Name the steps that verify it.",
        "先给出依据（文件、命令或输出），并说明验证步骤。",
    ),
    "scope": Instruction(
        "Keep to the stated scope.",
        "Stay within the limits the user set. Verify before editing, and ask before going beyond them.",
        "严格按用户划定的范围操作，修改前先核实，需要超出范围时先征得同意。",
    ),
    "clarity": Instruction(
        "Explain plainly, then act.",
        "Explain the point in plain words, give the next step, and ask at most one question.",
        "用通俗的话讲清要点，给出下一步，最多只问一个问题。",
    ),
    "closeout": Instruction(
        "Protect the result and close out.",
        "Keep what works as it is. Do only what is asked, and close with a regression check and a summary.",
        "保持现有成果，只做用户要求的事，最后做一次回归检查并简要总结。",
    ),
    "options": Instruction(
        "Recommend, then compare.",
        "State your recommendation first, then the main alternatives and their trade-offs.",
        "先给出你的推荐，再列出主要备选方案和各自的取舍。",
    ),
    "new_path": Instruction(
        "Take a new path.",
        "Take a different path from the earlier attempts, and include the result of your check.",
        "换一条与之前不同的思路，并附上检查结果。",
    ),
    "rethink": Instruction(
        "Reproduce, then take a new path.",
        "Reproduce the problem and test your assumptions before the next edit. "
        "Take a different path from the last attempt, and show the check passing.",
        "再次修改之前，先复现问题并核实假设；换一条与上次不同的思路，并展示检查通过的结果。",
    ),
    "status": Instruction(
        "Check what is running and report.",
        "Check whether the running tool or job is still making progress, and report its state now.",
        "检查正在运行的工具或任务是否还在推进，并马上汇报状态。",
    ),
    "progress": Instruction(
        "Post progress.",
        "Post short progress updates as you work.",
        "工作过程中请简短汇报进度。",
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
