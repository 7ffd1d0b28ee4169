"""Writing a prepared corpus, whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import sole_writer, write_json
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.store.reader import ARRAYS, BUILDING, INDEX, VERSION, is_store, read_samples

FILES = (*(f"{name}.bin" for name in ARRAYS), INDEX)


class StoreWriter:
    """Appends to a new store's arrays, clip by clip, so that memory does not grow with them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._hashes = {name: hashlib.sha256() for name in ARRAYS}

    def append(self, **arrays: Any) -> None:
        for name, values in arrays.items():
            data = np.asarray(values, ARRAYS[name][0]).tobytes()
            self._hashes[name].update(data)
            with (self.folder / f"{name}.bin").open("ab") as file:
                file.write(data)

    def audio(self, frames: slice) -> np.ndarray:
        """Samples that were appended, as `Store.audio` will give them."""
        return read_samples(self.folder, frames)

    def finish(self, content: dict[str, Any], source: dict, report: dict) -> str:
        """Write the index. Returns the fingerprint, which covers the arrays and `content`."""
        digests = [digest.hexdigest() for digest in self._hashes.values()]
        fingerprint = hashlib.sha256(json.dumps([content, digests]).encode()).hexdigest()
        head = {"version": VERSION, "fingerprint": fingerprint, "mel": asdict(MEL)}
        write_json(self.folder / INDEX, head | {"source": source, "report": report} | content)
        return fingerprint


@contextmanager
def store_writer(folder: Path) -> Iterator[StoreWriter]:
    """Yield a writer. Its store replaces the one in `folder` only once it is finished."""
    ours, paths = OutputFolder(folder), [folder / name for name in FILES]
    if is_store(folder):
        ours.adopt(next(filter(Path.is_file, reversed(paths)), paths[-1]), paths)
    ours.check(paths)
    with sole_writer(folder):
        building = folder / BUILDING
        shutil.rmtree(building, ignore_errors=True)  # what a killed run left
        building.mkdir()
        try:
            yield StoreWriter(building)
            for name in FILES:
                with (building / name).open("rb+") as file:
                    os.fsync(file.fileno())
            OutputFolder(folder).reserve(*paths)
            _swap(building, folder)
        except OSError as error:
            if error.filename:
                raise
            raise UserError(f"Cannot write {folder}: {error.strerror or error}.") from error
        finally:
            shutil.rmtree(building, ignore_errors=True)


def _swap(building: Path, folder: Path) -> None:
    """The index goes first and comes back last, so a mix of two stores never opens.

    Windows moves no file that is mapped. So the old files are first moved aside, and can return.
    """
    moves = [(folder / name, building / f"{name}.old") for name in reversed(FILES)]
    moves = [move for move in moves if move[0].exists()]
    moves += [(building / name, folder / name) for name in FILES]
    done = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException as error:
        for source, target in reversed(done):
            target.replace(source)
        if isinstance(error, PermissionError):
            raise UserError(
                f"The prepared corpus in {folder} is in use, and stays as it was. End the "
                "training or the program that has it open, or choose another folder."
            ) from error
        raise
