"""The corpus on disk: its clips, their splits, and its list."""

from collections import Counter, defaultdict

from fastspeech_spe.audio import write_audio
from fastspeech_spe.audio.level import PEAK
from fastspeech_spe.corpus.unsegmented import RECORD
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.progress import counting
from fastspeech_spe.segment.outcome import Outcome, Stretch
from fastspeech_spe.segment.report import describe
from fastspeech_spe.store.splits import MOST, SHARE

LIST, REPORT, CLIPS = "metadata.csv", "report.txt", r"wavs/[^/]*\.wav"
HEADER = ("file_name", "text", "speaker", "split", "source", "start", "end", "text_from")
FAINT = 0.1  # a recording that peaks lower is turned up, as 16 bits would add to its noise
BLOCK = 400  # clips, for each stretch that is held out


def write_corpus(outcomes: list[Outcome], record: dict, ours: OutputFolder) -> None:
    """The old list goes first and the new one comes last, so none ever names another's clips."""
    names, counts = dict[Stretch, str](), Counter[str]()
    for clip in (clip for outcome in outcomes for clip in outcome.clips.values()):
        counts[key := clip.source.id.casefold()] += 1
        names[clip] = f"wavs/{clip.source.id}-{counts[key]:05}.wav"
    paths = [ours.path / name for name in names.values()]
    ours.check([*paths, ours.path / LIST])
    ours.remove(f"{LIST}|{RECORD}")
    with counting("Writing clips", len(names)) as count:
        for outcome in outcomes:
            reading, clips = outcome.reading, outcome.clips
            gains = dict(zip(reading.sources, map(_gain, reading.tape.peaks), strict=True))
            for clip, audio in zip(clips.values(), reading.audio(list(clips)), strict=True):
                path = ours.path / names[clip]
                write_audio(path, gains[clip.source] * audio, whole_file=ours.whole_file)
                count()
    ours.remove(CLIPS, keep=paths)
    ours.write_bytes(ours.path / REPORT, describe(record).encode() + b"\n")
    ours.write_json(ours.path / RECORD, record)
    ours.write_bytes(ours.path / LIST, _corpus_list(names, record["transcribed_by"]))


def _gain(peak: float) -> float:
    """One for all of a recording's clips, so that soft ones stay softer than loud ones."""
    return 1.0 if FAINT <= peak <= 1 else PEAK / max(peak, 1e-6)


def neighbourly_splits(count: int, most: int = MOST) -> list[str]:
    """For clips in the order of time: stretches of test, with validation on both sides of each."""
    splits, blocks = ["train"] * count, max(round(min(count, most / SHARE) / BLOCK), 1)
    size = max(round(min(SHARE * count, most) / blocks), 1)
    side = ["validation"] * max(size // 2, 1)
    held = side + ["test"] * size + side
    for block in range(blocks):
        start = round((block + 0.5) * count / blocks) - len(held) // 2
        splits[start : start + len(held)] = held
    # With few clips, the end of the recording stands in for one side.
    few = ["train"] * (count - 2) + ["validation", "test"] if count > 2 else ["train"] * count
    return splits if count >= 1 / SHARE else few


def _corpus_list(names: dict[Stretch, str], whisper: str) -> bytes:
    by_speaker = defaultdict(list)
    for clip in names:
        by_speaker[clip.source.speaker].append(clip)
    rows = [HEADER]
    for speaker, own in by_speaker.items():
        splits = neighbourly_splits(len(own), max(MOST * len(own) // len(names), 1))
        for clip, split in zip(own, splits, strict=True):
            origin = clip.source.text.name if clip.source.text else f"model: {whisper}"
            place = clip.source.name, f"{clip.start:.3f}", f"{clip.end:.3f}"
            rows.append((names[clip], clip.text, speaker, split, *place, origin))
    return "".join("|".join(map(_cell, row)) + "\n" for row in rows).encode()


def _cell(text: str) -> str:
    """After a space, which our reader drops, a spreadsheet sees no formula and no quoting."""
    text = text.encode(errors="replace").decode().replace("|", " ")
    text = " ".join(text.split())
    return " " * text.startswith(("=", "+", "-", "@", '"')) + text
