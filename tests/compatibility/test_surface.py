"""`surface.txt` lists what is supported for good. Add a line deliberately, and never remove one."""

import dataclasses
import enum
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from pulse.cli import COMMANDS

MODULES = ("pulse", "router", "governor", "governor.langchain", "governor.openai_agents")
PROGRAMS = (*(f"pulse {command}" for command in COMMANDS), "router host", "governor replay")
PINNED = Path(__file__).with_name("surface.txt")


def signature(function):
    """Names, order and kinds, with `=` for whatever may be left out."""
    parameters = [
        parameter.replace(
            annotation=parameter.empty,
            default=parameter.empty if parameter.default is parameter.empty else ...,
        )
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "")


def is_ours(value):
    return getattr(value, "__module__", "").startswith(MODULES)


def described(name, value):
    if inspect.isfunction(value):
        yield name + signature(value)
    elif isinstance(value, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value}" for member in value)
    elif inspect.isclass(value) and (dataclasses.is_dataclass(value) or hasattr(value, "_fields")):
        yield name + signature(value)
    else:
        yield name + (signature(value) if inspect.isclass(value) and is_ours(value.__init__) else "")
    for member, held in inspect.getmembers_static(value) if inspect.isclass(value) else ():
        if not member.startswith("_") and is_ours(held.fget if isinstance(held, property) else held):
            yield from () if isinstance(held, enum.Enum) else described(f"{name}.{member}", held)


def surface():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for program in PROGRAMS:
        usage = subprocess.check_output([sys.executable, "-m", *program.split(), "--help"], text=True)
        choices = {choice for listed in re.findall(r"\{([\w,-]+)\}", usage) for choice in listed.split(",")}
        yield from (
            f"$ {program} {word}" for word in {*re.findall(r"--[a-z][a-z-]*", usage), *choices} - {"--help"}
        )


def test_the_public_names_commands_and_flags_are_those_pinned():
    assert sorted(surface()) == PINNED.read_text().splitlines()
