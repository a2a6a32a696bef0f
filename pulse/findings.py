"""What a health check found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """Anything but an `ok` finding comes with its mend."""

    level: Literal["ok", "warning", "broken"]
    subject: str
    detail: str
    mend: str = ""

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}" + (f" ({self.mend})" if self.mend else "")
