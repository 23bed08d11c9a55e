"""The inferred schedule, as something that a user can take."""

import json
from dataclasses import dataclass
from typing import Self

from harvester.web.triggers.forms import schedule_initial
from scheduling.monitoring.history import PublishingHistory
from scheduling.schedules.conditions import Condition


@dataclass
class Offer:
    summary: str
    condition: Condition

    @classmethod
    def of(cls, history: PublishingHistory, configured: Condition | None) -> Self | None:
        condition = history.inference.condition
        return cls(history.summary, condition) if condition and condition != configured else None

    @property
    def values(self) -> dict[str, object]:
        """Return the values that fill in the Schedule part of a form."""
        return schedule_initial(self.condition, "UTC")

    @property
    def as_json(self) -> str:
        return json.dumps(self.values)
