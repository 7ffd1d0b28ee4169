"""A script and its audio to one prepared corpus.

`prepare` takes one language, and sets each clip's level alone. Here the tokens are given, each
speaker keeps one level and has their own aligner, and quiet endings are left to die away.
"""

from collections import defaultdict
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import scipy.signal
from threadpoolctl import threadpool_limits

from fastspeech_spe import audio as sound
from fastspeech_spe.alignment.aligner import Aligner, features
from fastspeech_spe.alignment.chain import fits
from fastspeech_spe.audio.level import PEAK
from fastspeech_spe.audio.pitch import pitch_range, track_pitch
from fastspeech_spe.config import MEL
from fastspeech_spe.store import Store, assign_splits, store_writer
from fastspeech_spe.tokens import PAUSES

SHARD, ALIGNER_CLIPS = 700, 250
QUIETEST_DB = 55  # below a clip's loudest frame
WORST_FIT = 2.0  # times the median misfit; beyond it, the teacher did not say our tokens


def clip_path(folder: Path, number: int) -> Path:
    """Holds `audio` and its `rate`."""
    return folder / f"{number}.npz"


def build_store(lines: list[dict], clips: Path, out: Path, pool: Executor) -> Store:
    by_speaker = defaultdict(list)
    for number, line in enumerate(lines):
        by_speaker[line["speaker"]].append((number, line["tokens"]))
    shards = []
    for own in by_speaker.values():
        count, gain = -(-len(own) // SHARD), _gain(clips, [number for number, _ in own[:100]])
        shards += [pool.submit(_analyse, clips, own[i::count], gain) for i in range(count)]
    speakers = list(by_speaker)
    inventory = [*PAUSES, *sorted({t for line in lines for t in line["tokens"]} - {*PAUSES})]
    ids, rows = {token: i for i, token in enumerate(inventory)}, []
    with store_writer(out) as writer:
        for shard in shards:
            kept, path = shard.result()
            with np.load(path) as arrays:
                writer.append(**arrays)
            writer.append(tokens=[ids[t] for number, _ in kept for t in lines[number]["tokens"]])
            path.unlink()
            for number, frames in kept:
                line = lines[number]
                row = {"id": line.get("id", f"{line['speaker']}-{number}"), "text": line["text"]}
                row["speaker"] = speakers.index(line["speaker"])
                rows.append(row | {"frames": frames, "tokens": len(line["tokens"])})
        splits = assign_splits({row["id"]: row["speaker"] for row in rows})
        writer.append(filter_bank=sound.filter_bank())
        content = {"token_kind": "phones", "language": "english", "lexicon": {}}
        content |= {"inventory": inventory, "speakers": speakers}
        content["clips"] = [row | {"split": splits[row["id"]]} for row in rows]
        request = {"corpus": "", "tokens": "phones", "language": "english", "lexicon": ""}
        writer.finish(content, {"request": request}, {})
    return Store(out)


def _read(clips: Path, number: int) -> np.ndarray:
    with np.load(clip_path(clips, number)) as file:
        audio, rate = file["audio"].astype(np.float32), int(file["rate"])
    return scipy.signal.resample(audio, round(len(audio) * MEL.sample_rate / rate))


def _gain(clips: Path, numbers: list[int]) -> float:
    peaks = [abs(np.load(clip_path(clips, number))["audio"]).max() for number in numbers]
    return PEAK / float(np.percentile(peaks, 80))


def _analyse(clips: Path, shard: list[tuple[int, list[str]]], gain: float) -> tuple[list, Path]:
    """The usable clips' numbers and frames, and a file of their arrays."""
    with threadpool_limits(1):
        found = []
        for number, tokens in shard:
            audio = _read(clips, number)
            audio = audio[sound.sound_span(audio, QUIETEST_DB)] * min(gain, PEAK / abs(audio).max())
            if fits(sum(token not in PAUSES for token in tokens), len(audio) // MEL.hop):
                found.append((number, audio, (features(audio), tokens)))
        aligner = Aligner([example for *_, example in found[:ALIGNER_CLIPS]])
        alignments = [aligner.align(*example) for *_, example in found]
        worst = WORST_FIT * np.median([alignment.misfit for alignment in alignments])
        hertz, kept, arrays = (
            pitch_range(audio for _, audio, _ in found[:25]),
            [],
            defaultdict(list),
        )
        for (number, audio, _), alignment in zip(found, alignments, strict=True):
            if alignment.misfit < worst or len(audio) < MEL.sample_rate:
                kept.append((number, len(audio) // MEL.hop))
                arrays["audio"].append(sound.to_pcm16(audio))
                arrays["mel"].append(sound.log_mel(audio).T.astype(np.float16))
                arrays["energy"].append(sound.frame_energy(audio))
                arrays["pitch"].append(track_pitch(audio, *hertz))
                arrays["durations"].append(alignment.durations)
    path = clips / f"shard-{shard[0][0]}.npz"
    np.savez(path, **{name: np.concatenate(parts) for name, parts in arrays.items()})
    return kept, path
