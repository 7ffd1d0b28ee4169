"""Changes to the prosody that a model predicts, as a row for each token. Zeros change nothing."""

from enum import IntEnum

import numpy as np


class Edit(IntEnum):
    """The columns."""

    STRETCH = 0  # ln of a factor on the token's length
    FRAMES = 1  # added to that length
    PITCH = 2  # semitones added
    ENERGY = 3  # dB added
    HOLD = 4  # 0 to 1: how far F0 is pulled to a straight line through the token...
    START = 5  # ...from so many semitones above the speaker's mean...
    END = 6  # ...to so many
    VOICED = 7  # 1: it is voiced throughout, also where the speaker would creak or whisper


def transpose(edits: np.ndarray, semitones: np.ndarray | float) -> None:
    """Move each token's pitch, and the line that it is held to."""
    for column in (Edit.PITCH, Edit.START, Edit.END):
        edits[:, column] += semitones


def set_frames(edits: np.ndarray, frames: np.ndarray, speed: float) -> None:
    """Give each token so many frames at `speed`, whatever is predicted."""
    edits[:, Edit.STRETCH], edits[:, Edit.FRAMES] = -30, frames * speed
