"""What a host's folder gives the rest of Pulse.

__init__.py     `HOST`, a Host. Every command imports it, so it imports next to nothing.
events.py       `answer(pipeline, event)`: one event of the host's in, the host's kind of answer out.
install.py      optional: `install`, `uninstall` and `findings`, as in `pulse.install.Installer`.
                A host that is `only_work` also has `serves(config)`.
transcripts.py  optional: finds and reads the host's saved conversations, for `pulse govern replay`.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, NamedTuple

Part = Literal["events", "install", "transcripts"]


def _unknown_kind(tool: str, args: object) -> None:
    return None


class Host(NamedTuple):
    name: str
    """As in `pulse hook NAME`, and under `hosts` in config.json. Its folder has `_` for each `-`."""
    mood_by_default: bool = True
    has_persona: bool = True
    """Its own prompt says who the agent is, so a preset's voice is left out of the mood text."""
    only_work: bool = False
    """Every turn is work, as in a coding agent, so no encoder is needed to tell work from talk."""
    ids_name_turns: bool = False
    """Messages carry their turn's id, so a repeated id does not show that a message was delivered again."""
    reuses_call_ids: bool = False
    """A tool call's id may be unique only within its turn and round, as some models make them."""
    only_a_person_lifts_a_halt: bool = False
    """Otherwise a scheduled turn may, so that one bad night does not stop a daily job for good."""
    has_halt_list: bool = False
    """Its hook before a tool starts Pulse only while its `HaltList` exists."""
    switches: Mapping[str, bool] = {}
    """Its own on-or-off keys under `hosts.NAME` in config.json, with their defaults."""
    tool_kind: Callable[[str, object], str | None] = _unknown_kind
    """What a call of one of the host's own tools does, as the governor's `kind`; None for any other tool."""
    no_answer: Mapping[str, Any] = {"action": "go"}
    """What a hook prints when it has nothing to say."""
    stop_order: Callable[[str, str], str] = lambda instruction, notice: instruction
    """What the model reads of a halt, given the answer's `instruction` and `notice`."""

    def has(self, part: Part) -> bool:
        from importlib.util import find_spec

        return find_spec(self._module_name(part)) is not None

    def module(self, part: Part) -> ModuleType:
        return import_module(self._module_name(part))

    def _module_name(self, part: Part) -> str:
        return f"pulse.hosts.{self.name.replace('-', '_')}.{part}"
