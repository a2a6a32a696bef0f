"""One measured figure beside its baseline."""

from typing import NamedTuple


class Figure(NamedTuple):
    """`value` must be at most `target`, or at least `target` if `higher_is_better`."""

    work: str
    measured: str
    value: float
    unit: str
    target: float
    higher_is_better: bool = False

    @property
    def holds(self) -> bool:
        return self.value >= self.target if self.higher_is_better else self.value <= self.target

    def row(self) -> str:
        target = f"{'>=' if self.higher_is_better else '<='} {self.target:g} {self.unit}"
        missed = "" if self.holds else " MISSED"
        return f"| {self.work} | {self.measured} | {self.value:.2f} {self.unit} | {target}{missed} |"
