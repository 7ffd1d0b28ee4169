"""The first pass over the recordings. Its frames are kept until the corpus is whole."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from fastspeech_spe.audio import BadAudio
from fastspeech_spe.corpus.unsegmented import Source
from fastspeech_spe.files import make_folder, whole_file
from fastspeech_spe.progress import counting
from fastspeech_spe.revision import code_digest
from fastspeech_spe.segment.sources import CODE, Reading, check_length, together
from fastspeech_spe.segment.tape import Tape, analyse, blocks, frames
from fastspeech_spe.workers import Map


def listen(sources: dict[Source, str], work: Path, parallel: Map) -> tuple[list[Reading], list]:
    """The readings, and the recordings that are skipped. `sources` has each one's hash."""
    make_folder(work)
    first = {digest: source for source, digest in reversed(sources.items())}
    kept = {s: work / f"{digest}-{code_digest(*CODE)}.npy" for s, digest in sources.items()}

    def length(source: Source) -> int | str:
        if (twin := first[sources[source]]) != source:
            return f"is a copy of {twin.name}"
        with suppress(OSError, ValueError, EOFError):
            count(done := len(np.load(kept[source], "r")))
            return done
        try:
            pieces = []
            for block in blocks(source.path):
                pieces.append(analyse(block))
                count(len(pieces[-1]))
                check_length(len(pieces) * len(pieces[0]) / frames(3600))  # a header may lie
        except BadAudio as error:
            return error.reason
        if not (rows := np.concatenate(pieces))["pitch"].any():
            return "has no voice in it"
        with whole_file(kept[source], durable=False) as part, part.open("wb") as file:
            np.save(file, rows)
        return len(rows)

    with counting("Listening", frames(sum(source.seconds for source in sources))) as count:
        lengths = dict(zip(sources, parallel(length, sources), strict=True))
    skipped = [
        {"source": s.name, "reason": why} for s, why in lengths.items() if isinstance(why, str)
    ]
    groups = together({s: length for s, length in lengths.items() if isinstance(length, int)})
    return [Reading(own, Tape([np.load(kept[s]) for s in own])) for own in groups], skipped
