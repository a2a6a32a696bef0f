"""`surface.txt` lists what is supported for good. Add a line deliberately, and never remove one."""

import asyncio
import dataclasses
import enum
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import governor
import pulse
from pulse.cli import COMMANDS
from pulse.config import load_config, schema
from pulse.mcp import build_server

MODULES = ("pulse", "router", "governor", "governor.langchain", "governor.openai_agents")
PROGRAMS = (
    *(f"pulse {command}" for command in COMMANDS),
    "pulse govern replay",
    "router host",
    "router explain",
    "governor replay",
)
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


def config_keys(section, prefix=""):
    for key, inner in section.items():
        yield from (
            config_keys(inner, f"{prefix}{key}.") if isinstance(inner, dict) else [f"config {prefix}{key}"]
        )


def mcp_tools():
    for tool in asyncio.run(build_server(load_config).list_tools()):
        required = tool.input_schema.get("required", ())
        arguments = [name + "=" * (name not in required) for name in tool.input_schema.get("properties", ())]
        yield f"mcp {tool.name}({', '.join(['*', *arguments] if arguments else [])})"
        yield from (f"mcp {tool.name} -> {name}" for name in (tool.output_schema or {}).get("properties", ()))


def surface():
    yield from config_keys(schema._KEYS)
    yield from mcp_tools()
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for program in PROGRAMS:
        usage = subprocess.check_output([sys.executable, "-m", *program.split(), "--help"], text=True)
        choices = {choice for listed in re.findall(r"\{([\w,-]+)\}", usage) for choice in listed.split(",")}
        yield from (
            f"$ {program} {word}" for word in {*re.findall(r"--[a-z][a-z-]*", usage), *choices} - {"--help"}
        )


def still_takes(pinned, current):
    """Whether every call that fitted the pinned signature fits the current one."""
    (old_name, _, old), (new_name, _, new) = (
        line.removesuffix(")").partition("(") for line in (pinned, current)
    )
    (old_ordered, old_named), (new_ordered, new_named) = (
        [re.findall(r"[^\s,]+", half) for half in f"{parameters}, *, ".split("*, ")[:2]]
        for parameters in (old, new)
    )
    added = [*new_ordered[len(old_ordered) :], *(set(new_named) - set(old_named))]
    return (
        old_name == new_name
        and new_ordered[: len(old_ordered)] == old_ordered
        and set(old_named) <= set(new_named)
        and all(name.endswith("=") for name in added)
    )


@pytest.fixture(scope="module")
def current():
    return set(surface())


def test_nothing_is_public_that_is_not_pinned(current):
    assert sorted(current - set(PINNED.read_text().splitlines())) == []


def test_all_that_was_pinned_is_there_or_has_only_gained_optional_parameters(current):
    changed = set(PINNED.read_text().splitlines()) - current
    assert sorted(old for old in changed if not any(still_takes(old, new) for new in current)) == []


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        ("f(a, b=, x=, *, y=, c=)", True),
        ("f(a, b=, x, *, c=)", False),
        ("f(a, x=, b=, *, c=)", False),
        ("f(a, b, *, c=)", False),
        ("f(a, b=)", False),
        ("g(a, b=, *, c=)", False),
    ],
)
def test_a_signature_may_only_grow(now, fits):
    assert still_takes("f(a, b=, *, c=)", now) == fits


def test_the_tuples_that_programs_unpack_keep_their_length():
    tuples = (pulse.Answer, governor.Budget, governor.Decision, governor.StepResult)
    assert [len(kind._fields) for kind in tuples] == [6, 4, 4, 8]
