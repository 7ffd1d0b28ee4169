"""Scores audio files or log-mels from anywhere against references."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fastspeech_spe.audio import AUDIO_SUFFIXES, decode
from fastspeech_spe.audio.mel_files import read_mel
from fastspeech_spe.errors import UserError
from fastspeech_spe.metrics import time_warp
from fastspeech_spe.metrics.catalog import means, score_pair
from fastspeech_spe.metrics.judges import NO_JUDGES, Judges
from fastspeech_spe.progress import progress_bar

Warp = Literal["auto", "always", "never"]


@dataclass
class Scores:
    utterances: list[dict[str, Any]]  # each pair's id, scores, and "aligned": equal, warped or cut
    unmatched: list[str]  # names that only one of two folders has

    @property
    def means(self) -> dict[str, float]:
        return means(self.utterances)

    def count(self, aligned: str) -> int:
        return sum(row["aligned"] == aligned for row in self.utterances)


def score(
    reference: str | Path, other: str | Path, warp: Warp = "auto", judges: Judges = NO_JUDGES
) -> Scores:
    """Score two files, or two folders' files of the same name.

    "auto" time-warps where the lengths differ; "never" cuts the longer one's end instead.
    """
    pairs, unmatched = _pairs(Path(reference), Path(other))
    rows = []
    with progress_bar("scoring", len(pairs)) as show:
        for name, paths in pairs.items():
            true, ours = map(read_mel, paths)
            try:
                rows.append({"id": name, **_score(true, ours, warp)})
            except UserError as error:
                raise UserError(f"{paths[0]} and {paths[1]}: {error}") from None
            if judges:
                rows[-1] |= judges.scores("", *decode(paths[1]))
            show(len(rows))
    return Scores(rows, unmatched)


def _score(true: np.ndarray, ours: np.ndarray, warp: Warp) -> dict[str, Any]:
    aligned = "equal" if true.shape == ours.shape else "cut"
    if warp == "always" or (warp == "auto" and aligned == "cut"):
        aligned, ours = "warped", time_warp(true, ours)
    frames = min(true.shape[1], ours.shape[1])
    return {"aligned": aligned, **score_pair(true[:, :frames], ours[:, :frames])}


def _pairs(reference: Path, other: Path) -> tuple[dict[str, tuple[Path, Path]], list[str]]:
    for path in (reference, other):
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
    if reference.is_dir() != other.is_dir():
        raise UserError(f"Give two files or two folders, not {reference} and {other}.")
    if not reference.is_dir():
        return {other.stem: (reference, other)}, []
    true, ours = _by_name(reference), _by_name(other)
    names = sorted(true.keys() & ours.keys())
    if not names:
        raise UserError(
            f"No file in {other} has the name of one in {reference}: the first names are "
            f"'{min(ours)}' and '{min(true)}'. Files are paired by name, without the suffix."
        )
    for files in (side[name] for name in names for side in (true, ours)):
        if len(files) > 1:
            raise UserError(f"Both {files[0]} and {files[1]} could be meant. Move one away.")
    pairs = {name: (true[name][0], ours[name][0]) for name in names}
    return pairs, sorted(true.keys() ^ ours.keys())


def _by_name(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (".npy", *AUDIO_SUFFIXES) and not path.name.startswith("."):
            found[path.stem].append(path)
    if not found and (folder / "wavs").is_dir():  # a corpus
        return _by_name(folder / "wavs")
    if not found:
        raise UserError(f"{folder} has no audio or .npy files.")
    return found
