"""What TensorBoard shows."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.training.task import Validation


class Board:
    """Written in this thread: SummaryWriter's own meets a full disk with a traceback."""

    def __init__(self, folder: Path, name: str, step: int) -> None:
        self.path = folder / "tensorboard" / name / f"events.out.tfevents.{time.time():.6f}"
        # The second hides what a killed run logged after its checkpoint.
        restart = Event(step=step + 1, session_log=SessionLog(status=SessionLog.START))
        self.pending = [Event(wall_time=time.time(), file_version="brain.Event:2"), restart]

    def scalars(self, group: str, values: dict[str, float], step: int) -> None:
        self._write([summary.scalar(f"{group}/{k}", value) for k, value in values.items()], step)

    def validation(self, result: Validation, step: int) -> None:
        self.scalars("validation", result.scalars, step)
        for name, (true, ours) in result.spectrograms.items():
            pair = np.concatenate([ours, true])[::-1]  # the recording above, low bands lowest
            colours = colormaps["magma"]((pair - true.min()) / np.ptp(true))[..., :3]
            tag = f"recording above, ours below/{name}"
            self._write([summary.image(tag, colours, dataformats="HWC")], step)
        for name, audio in result.audio.items():
            sound = summary.audio(f"synthetic/{name}", audio.clip(-1, 1), MEL.sample_rate)
            self._write([sound], step)

    def _write(self, summaries: list[Any], step: int) -> None:
        events = [Event(wall_time=time.time(), step=step, summary=one) for one in summaries]
        events, self.pending = self.pending + events, []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                for event in events:
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise UserError(f"Cannot write {self.path}: {error.strerror or error}.") from error
