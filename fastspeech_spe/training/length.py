"""How long a run is: so many steps, or so many seconds."""

import math
from dataclasses import dataclass

from fastspeech_spe.config import TrainConfig


@dataclass(frozen=True)
class Length:
    steps: int = 0
    seconds: float = 0.0  # where `steps` is 0

    @staticmethod
    def of(config: TrainConfig, steps_per_epoch: float) -> "Length":
        if config.steps or not config.minutes:
            return Length(config.steps or math.ceil(config.epochs * steps_per_epoch))
        return Length(seconds=60 * config.minutes)

    def share(self, step: int, seconds: float) -> float:
        """How much of it is done."""
        return step / self.steps if self.steps else seconds / self.seconds

    def reaches(self, other: "Length") -> bool:
        """`other` gives both measures."""
        return self.steps >= other.steps or self.seconds >= other.seconds

    def split(self, share: float) -> tuple["Length", "Length"]:
        """The model's part and the vocoder's. Its steps are extra; its time is not."""
        first = Length(self.steps, self.seconds * (1 - share))
        return first, Length(round(self.steps * share), self.seconds * share)
