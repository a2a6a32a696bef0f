"""What a health check found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """Anything but an `ok` finding comes with its fix."""

    level: Literal["ok", "warning", "broken"]
    subject: str
    detail: str
    fix: str = ""

    def to_json(self) -> dict[str, str]:
        """`pulse doctor --json` was released with the fix under the key `mend`."""
        return {"level": self.level, "subject": self.subject, "detail": self.detail, "mend": self.fix}

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}" + (f" ({self.fix})" if self.fix else "")
