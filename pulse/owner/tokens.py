"""Today's tokens, and which conversations and schedules took them."""

from collections.abc import Callable, Iterator
from typing import Any

from pulse.base.names import conversation_name
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.store.daily_tokens import DailyTokens

HOW_TO_RESET = "run `pulse govern reset --day` to let tools run again today"
# `--json` has them all.
_MOST_LISTED = 5


class TokensReport:
    """`name` makes a title and a session fit to show. The default suits a reader that may be an agent."""

    def __init__(
        self, config: Config, now: float, name: Callable[[str, str], str] = conversation_name
    ) -> None:
        self._day, self._limit = DailyTokens(config).today(now), config.limits.daily_tokens
        self.is_spent = self._day.has_reached(self._limit)
        self._spenders = [
            {
                "host": one.host,
                "conversation": name(one.conversation, one.session),
                "scheduled": one.scheduled,
                "tokens": one.tokens,
            }
            for one in sorted(self._day.spenders, key=lambda one: -one.tokens)
            if one.host in HOSTS
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "date": self._day.date,
            "total": self._day.tokens,
            "counted": self._day.counted,
            "limit": self._limit,
            "limit_reached": self.is_spent,
            "conversations": self._spenders,
        }

    def lines(self) -> Iterator[str]:
        """None while there is neither a limit nor a token."""
        day = self._day
        if not (day.tokens or self._limit):
            return
        since_reset = f"; since the reset, {day.counted:,}" if day.reset_at and self._limit else ""
        yield f"tokens today: {day.tokens:,}{since_reset}{f' of {self._limit:,}' if self._limit else ''}"
        for one in self._spenders[:_MOST_LISTED]:
            kind = ", scheduled" if one["scheduled"] else ""
            yield f"{one['tokens']:>13,}  {one['conversation']} ({one['host']}{kind})"
