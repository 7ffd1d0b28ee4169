"""The state that a run resumes from. The one before it is kept too, in case of damage."""

import io
import math
import zipfile
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version, whole_file
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.progress import note
from fastspeech_spe.training import distributed
from fastspeech_spe.weights import current_name

VERSION = 2


class Checkpoint:
    def __init__(self, folder: Path, name: str) -> None:
        self.name, self.folder = name, OutputFolder(folder)
        self.latest, self.previous = folder / f"{name}.pt", folder / f"{name}.previous.pt"
        self.latest_is_sound = True
        if distributed.is_main():
            self.folder.reserve(self.latest, self.previous)

    def remove_others(self, pattern: str) -> None:
        """Delete the other checkpoints of ours whose names match."""
        if distributed.is_main():
            self.folder.remove(rf"{pattern}(\.previous)?\.pt", keep=[self.latest, self.previous])

    def save(self, state: dict[str, Any]) -> None:
        buffer = io.BytesIO()  # torch.save would turn a full disk into an obscure RuntimeError
        torch.save({"version": VERSION, **state}, buffer)
        with whole_file(self.latest) as part:
            part.write_bytes(buffer.getbuffer())
            if self.latest.exists() and self.latest_is_sound:
                self.latest.replace(self.previous)
        self.latest_is_sound = True

    def load(self) -> dict[str, Any] | None:
        """None only if the run has never saved."""
        found = [path for path in (self.latest, self.previous) if path.exists()]
        for path in found:
            try:
                with zipfile.ZipFile(path) as archive:
                    if archive.testzip():  # torch.load does not check the checksums
                        raise zipfile.BadZipFile
                state = torch.load(path, "cpu", weights_only=True)
            except (zipfile.BadZipFile, UnpicklingError, RuntimeError, EOFError, ValueError):
                note(f"{path} is damaged.")
                self.latest_is_sound = False
                continue
            state = _from_version_1(state) if state.get("version") == 1 else state
            check_version(path, state.get("version"), VERSION)
            return state
        if found:
            raise UserError(
                f"{self.latest.parent} has no sound checkpoint to resume from. Restore one, or "
                "train into a new folder; --init goes on from this run's voice."
            )
        return None


def _from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    """It had one optimizer, and chose its best weights by another score."""
    for key in ("weights", "best"):
        state[key] = {current_name(name): value for name, value in state[key].items()}
    state["progress"]["best"] = -math.inf
    return state | {"version": VERSION, "optimizers": [state["optimizer"]]}
