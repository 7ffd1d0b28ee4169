"""Scores one system or several against the same references, all in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from fastspeech_spe.audio import decode, resample, sound_span
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.metrics.catalog import means
from fastspeech_spe.metrics.judges import NO_JUDGES, Judges
from fastspeech_spe.progress import progress_bar
from fastspeech_spe.scoring.pairing import is_mel, pair_files, transcripts
from fastspeech_spe.scoring.pairs import Method, opened, score_files
from fastspeech_spe.workers import parallel_map

Warp = Literal["auto", "always", "never"]
RATES = (16000, MEL.sample_rate)  # the first holds all of the mel, and nearly any system has it
LONGEST_JUDGED = 600  # seconds


@dataclass
class Scores:
    """One system's."""

    utterances: list[dict[str, Any]]  # each pair's id, scores, and "aligned": equal, warped or cut
    band_errors: list[float]
    unmatched: list[str]  # names that some folder lacks

    @property
    def means(self) -> dict[str, float]:
        return means(self.utterances)

    def count(self, aligned: str) -> int:
        return sum(row["aligned"] == aligned for row in self.utterances)


@dataclass
class Scored:
    systems: list[Scores]
    method: Method
    files: dict[str, list[Path]]  # by id: the reference, then each system's
    texts: dict[str, str]  # by id, where they were needed
    judges: list[str]  # their names
    reference: list[dict[str, Any]] = field(default_factory=list)  # the judges' scores of it


def score(reference: str | Path, other: str | Path, warp: Warp = "auto", **options: Any) -> Scores:
    """`score_systems` for one system."""
    return score_systems(reference, [other], warp, **options).systems[0]


def score_systems(
    reference: str | Path,
    others: Sequence[str | Path],
    warp: Warp = "auto",
    *,
    trim: bool = True,
    rate: int = RATES[0],
    judges: Judges = NO_JUDGES,
    columns: str = "",
) -> Scored:
    """Score files, or folders' files of the same name. docs/scoring.md gives the method.

    `columns` are those of the list that has the references' transcripts.
    """
    if warp not in get_args(Warp) or rate not in RATES:
        raise UserError(f"warp must be one of {get_args(Warp)}, and rate one of {RATES}.")
    files, unmatched = pair_files(Path(reference), [Path(other) for other in others])
    if judges and (mel := next(filter(is_mel, chain(*files.values())), None)):
        raise UserError(f"The judges need audio, and {mel} is a log-mel.")
    references = {name: paths[0] for name, paths in files.items()}
    texts = transcripts(references, columns) if judges.recogniser else {}
    with parallel_map() as map_, progress_bar("scoring", len(files)) as show:
        method, found = _method(list(files.values()), warp, trim, rate), []
        for pairs in map_(partial(score_files, method=method), files.values()):
            found.append(pairs)
            show(len(found))
    systems = [
        Scores(
            [{"id": name, **row} for name, (row, _) in zip(files, pairs, strict=True)],
            np.mean([errors for _, errors in pairs], 0).tolist(),
            unmatched,
        )
        for pairs in zip(*found, strict=True)
    ]
    scored = Scored(systems, method, files, texts, judges.names)
    if judges:
        _add_judges(scored, judges)
    return scored


def _method(utterances: list[list[Path]], warp: Warp, trim: bool, rate: int) -> Method:
    are_mels = {is_mel(path) for utterance in utterances for path in utterance}
    audio_rate = None if True in are_mels else rate
    if trim and audio_rate:  # lengths are then equal only by chance
        return Method(True, warp != "never", audio_rate)

    def has_one_length(utterance: list[Path]) -> bool:
        with opened(utterance, Method(False, False, audio_rate)) as mels:
            return len({mel.shape for mel in mels}) == 1

    # A log-mel is never trimmed, so audio that lines up with it as it is stays whole.
    is_whole = warp == "never" or all(map(has_one_length, utterances))
    trimmed = trim and False in are_mels and not is_whole
    return Method(trimmed, warp == "always" or not is_whole, audio_rate)


def _add_judges(scored: Scored, judges: Judges) -> None:
    with progress_bar("listening", len(scored.files)) as show:
        for index, (name, paths) in enumerate(scored.files.items()):
            clips = [_heard(path, scored.method.trimmed) for path in paths]
            rows = [judges.scores(scored.texts.get(name, ""), *clip) for clip in clips]
            if judges.speakers:
                true, *others = (judges.speakers.embed(*clip) for clip in clips)
                for row, other in zip(rows[1:], others, strict=True):
                    row["speaker_similarity"] = float(true @ other)
            scored.reference.append({"id": name, **rows[0]})
            for system, row in zip(scored.systems, rows[1:], strict=True):
                system.utterances[index] |= row
            show(index + 1)


def _heard(path: Path, trimmed: bool) -> tuple[np.ndarray, int]:
    """As `prepare` trims it, margins and all: a listener would notice a clipped sound."""
    audio = resample(*decode(path, LONGEST_JUDGED))
    return audio[sound_span(audio)] if trimmed else audio, MEL.sample_rate
