"""What was heard in one period."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from soundscene.audio.levels import decibels
from soundscene.survey.timelines import TimelineRow


@dataclass
class Tally:
    """An event counts in the period in which it starts."""

    seconds: float = 0.0
    by_label: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    events: Counter[str] = field(default_factory=Counter)
    energy: float = 0.0
    is_triggered: bool = False

    def share(self, label: str) -> float | None:
        return self.by_label.get(label, 0) / self.seconds if self.seconds else None

    @property
    def level_dbfs(self) -> float | None:
        return decibels(self.energy / self.seconds) if self.seconds else None

    def count(self, row: TimelineRow, seconds: float, labels: Collection[str]) -> None:
        self.seconds += seconds
        for label in labels:
            self.by_label[label] += seconds
        self.energy += 10 ** (row.level_dbfs / 10) * seconds
        self.is_triggered |= row.is_triggered

    def add(self, other: "Tally") -> None:
        self.seconds += other.seconds
        for label, seconds in other.by_label.items():
            self.by_label[label] += seconds
        self.events.update(other.events)
        self.energy += other.energy
        self.is_triggered |= other.is_triggered
