"""How a text is spoken."""

from dataclasses import asdict, dataclass

from fastspeech_spe.errors import UserError

LIMITS = {
    "speed": (0.25, 4.0),
    "pitch": (-12.0, 12.0),
    "energy": (-40.0, 12.0),
    "variation": (0.0, 2.0),
}
DEFAULTS = dict.fromkeys(LIMITS, 0.0) | {"speed": 1.0}


def check_limits(**values: float) -> None:
    for name, (low, high) in (LIMITS | {"seed": (0, 2**32 - 1)}).items():
        if name in values and not low <= values[name] <= high:
            raise UserError(f"'{name}' must be from {low:.10g} to {high:.10g}, not {values[name]}.")


@dataclass(frozen=True)
class Controls:
    """What an engine takes beside the tokens and their edits."""

    speaker: int = 0
    speed: float = 1.0
    pitch: float = 0.0  # semitones
    energy: float = 0.0  # dB
    seed: int = 0

    def __post_init__(self) -> None:
        check_limits(**asdict(self))
