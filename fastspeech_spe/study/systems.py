"""`score` for several systems: the same results, verdicts and report as a comparison of arms."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastspeech_spe.errors import UserError
from fastspeech_spe.metrics.catalog import for_json, means
from fastspeech_spe.scoring.pairing import transcripts
from fastspeech_spe.scoring.pairs import opened, pieces
from fastspeech_spe.scoring.sound import Sound
from fastspeech_spe.scoring.systems import Scored
from fastspeech_spe.study.examples import example_ids, pack_take
from fastspeech_spe.study.results import VERSION, differences, library_versions

LIBRARIES = ("numpy", "scipy", "scikit-image")
LONGEST_EXAMPLE = 1300  # frames, or 15 s


def short_names(paths: Sequence[str | Path]) -> list[str]:
    """Each path's last part, with as many of its folders as tell it from the others."""
    whole = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100 (links stay)
    while len({parts[0] for parts in whole}) == 1 and min(map(len, whole)) > 1:
        whole = [parts[1:] for parts in whole]  # what all share may be a home folder
    names = []
    for parts in whole:
        others = [other for other in whole if other != parts]
        depth = 2 if parts[-1] == "wavs" else 1
        while any(other[-depth:] == parts[-depth:] for other in others):
            depth += 1
        names.append("/".join(parts[-depth:]).encode(errors="replace").decode())
    return names


def system_results(
    scored: Scored, reference: str, names: Sequence[str], flags: Sequence[str] = ()
) -> dict[str, Any]:
    """What `results.json` holds, but for the examples. The first system is the baseline.

    `flags` are those of the command that repeats it.
    """
    arms = {
        name: system.means
        | {"runs": [{"band_errors": system.band_errors, "utterances": system.utterances}]}
        for name, system in zip(names, scored.systems, strict=True)
    }
    baseline, candidate = names[0], names[min(1, len(names) - 1)]
    paths = ["./" * name.startswith("-") + name for name in (reference, *names)]
    results = {
        "version": VERSION,
        "reference": reference,
        "method": str(scored.method),
        "baseline": baseline,
        "candidate": candidate,
        "judge": "; ".join(scored.judges) or None,
        "command": shlex.join(["fastspeech-spe", "score", *paths, "--out", "scores", *flags]),
        "versions": library_versions(LIBRARIES),
        "differences": differences(arms, baseline, candidate, over_seeds=False),
        "reference_scores": means(scored.reference) if scored.reference else {},
        "arms": arms,
        "texts": {name: scored.texts.get(name, "") for name in scored.files},
    }
    return for_json(results)


def with_examples(results: dict[str, Any], scored: Scored, columns: str = "") -> dict[str, Any]:
    """`results` with what the report shows and plays, and the transcripts if they are at hand."""
    texts = results["texts"]
    with suppress(UserError):
        if not scored.texts and len(scored.files) > 1:
            texts = transcripts({name: paths[0] for name, paths in scored.files.items()}, columns)
    lengths = {row["id"]: row["frames"] for row in scored.systems[0].utterances}
    examples = [_example(name, scored, list(results["arms"])) for name in example_ids(lengths)]
    return results | {"texts": texts, "examples": examples}


def _example(name: str, scored: Scored, systems: list[str]) -> dict[str, Any]:
    def sound(mel: object, frames: int) -> Any:
        return mel.audio(0, frames) if isinstance(mel, Sound) else None

    with opened(scored.files[name], scored.method) as (reference, *others):
        firsts = [next(pieces(reference, other, scored.method.warped)) for other in others]
        frames = min(LONGEST_EXAMPLE, *(len(piece.matches) for piece in firsts))
        takes = {}
        for system, other, piece in zip(systems, others, firsts, strict=True):
            is_whole = frames == len(piece.matches)
            heard = piece.other_last if is_whole else piece.matches[frames]
            takes[system] = pack_take(piece.other[:, :frames], sound(other, max(heard, 1)))
        recording = pack_take(reference[:, :frames], sound(reference, frames))
    return {"id": name, "recording": recording, "arms": takes}
