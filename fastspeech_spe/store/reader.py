"""Reading a prepared corpus."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version
from fastspeech_spe.phones import to_ipa

VERSION = 2  # in 1, the language was "english" or "other", and the lexicon had no IPA
INDEX = "corpus.json"
BUILDING = ".preparing"  # holds the next store's files until all are complete
SPLITS = ("train", "validation", "test")
# Each NAME.bin: its type, and the shape of a row.
ARRAYS: dict[str, tuple[str, tuple[int, ...]]] = {
    "audio": ("<i2", (MEL.hop,)),
    "mel": ("<f2", (MEL.bands,)),
    "pitch": ("<f4", ()),
    "energy": ("<f4", ()),
    "tokens": ("<i4", ()),
    "durations": ("<i4", ()),
    "filter_bank": ("<f4", (MEL.n_fft // 2 + 1,)),
}


@dataclass(frozen=True)
class Clip:
    id: str
    text: str  # the transcript as written
    speaker: int  # index into Store.speakers
    split: str  # one of SPLITS, or "" where the clip is set aside
    frames: slice  # its rows of mel, pitch and energy
    tokens: slice  # its rows of tokens and durations
    words: Sequence[str] = ()  # as spoken; pause tokens lie between their tokens
    start: int = 0  # frames of silence cut from the start of the recording
    seconds: float = 0.0  # the length of the whole recording

    @property
    def n_frames(self) -> int:
        return self.frames.stop - self.frames.start

    @property
    def n_tokens(self) -> int:
        return self.tokens.stop - self.tokens.start


def is_store(folder: Path) -> bool:
    """Whether `folder` holds a prepared corpus, be it damaged or unfinished."""
    marks = (INDEX, "mel.bin", "durations.bin", "filter_bank.bin")
    return sum((folder / name).is_file() for name in marks) > 1 or (folder / BUILDING).is_dir()


def read_samples(folder: Path, frames: slice) -> np.ndarray:
    # Read, not mapped: a day of audio is 3.8 GB, and mapped pages count as our memory.
    count, offset = (frames.stop - frames.start) * MEL.hop, frames.start * MEL.hop * 2
    return np.fromfile(folder / "audio.bin", "<i2", count, offset=offset) / np.float32(32767)


class Store:
    """A prepared corpus. Clips lie end to end in each array, in the order of `clips`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._open(json.loads((folder / INDEX).read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError) as error:
            if isinstance(error, OSError):
                cause = f"{Path(error.filename).name} is missing"
            else:
                cause = str(error) if type(error) is ValueError else f"{INDEX} is not readable"
            raise UserError(
                f"The prepared corpus {folder} is damaged or unfinished: {cause}. "
                "Prepare it again from the recordings."
            ) from error

    def _open(self, index: dict[str, Any]) -> None:
        if index["version"] != 1:
            check_version(self.folder, index["version"], VERSION)
        for name, value in asdict(MEL).items():
            if index["mel"][name] != value:
                raise ValueError(f"its mel has {name} {index['mel'][name]}, not {value}")
        self.fingerprint: str = index["fingerprint"]  # of the content, wherever it lies
        self.token_kind: str = index["token_kind"]  # "phones" or "characters"
        self.language: str = index["language"]  # "english", "other" or one of espeak-ng's
        self.lexicon: dict[str, list[str]] = index["lexicon"]  # the user's own pronunciations
        # PAUSES, then every token of any split, as users see them: English's are ARPAbet.
        self.labels: list[str] = index["inventory"]
        self.inventory = [to_ipa(label) for label in self.labels]  # as a model knows them
        self.speakers: list[str] = index["speakers"]
        self.source: dict[str, Any] = index["source"]  # what it was made from, and how
        self.report: dict[str, Any] = index["report"]  # what `prepare --json` prints
        self.clips: list[Clip] = []
        frame = token = 0
        for row in index["clips"]:
            frames = slice(frame, frame := frame + row["frames"])
            tokens = slice(token, token := token + row["tokens"])
            self.clips.append(Clip(**row | {"frames": frames, "tokens": tokens}))
        self._map("audio", frame)  # checks its size
        self._written = (self.folder / "audio.bin").stat().st_mtime_ns
        self.mel = self._map("mel", frame)
        self.pitch = self._map("pitch", frame)  # Hz; 0 where unvoiced
        self.energy = self._map("energy", frame)  # dB
        self.tokens = self._map("tokens", token)  # indices into `inventory`
        self.durations = self._map("durations", token)  # frames
        self.filter_bank = self._map("filter_bank", MEL.bands)
        sums = np.add.reduceat(self.durations, [clip.tokens.start for clip in self.clips])
        if self.durations.min() < 0 or sums.tolist() != [clip.n_frames for clip in self.clips]:
            raise ValueError("durations.bin does not fit the clips")
        if self.tokens.min() < 0 or self.tokens.max() >= len(self.inventory):
            raise ValueError("tokens.bin holds unknown tokens")

    def _map(self, name: str, rows: int) -> np.ndarray:
        path, (dtype, row) = self.folder / f"{name}.bin", ARRAYS[name]
        if path.stat().st_size != rows * np.dtype((dtype, row)).itemsize:
            raise ValueError(f"{path.name} has the wrong size")
        return np.asarray(np.memmap(path, dtype, "r", shape=(rows, *row)))

    def split(self, name: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.split == name]

    def clip_mel(self, clip: Clip) -> np.ndarray:
        """Shape (bands, frames), float32."""
        return self.mel[clip.frames].T.astype(np.float32)

    def audio(self, frames: slice) -> np.ndarray:
        """The samples under some rows of `mel`: `MEL.hop` for each, float32."""
        if (self.folder / "audio.bin").stat().st_mtime_ns != self._written:
            raise UserError(
                f"{self.folder} was prepared again while in use. Run the command again."
            )
        return read_samples(self.folder, frames)
