"""What segmenting kept and left out, as data and as text for a person to check."""

from collections import defaultdict

from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.unsegmented import Source
from fastspeech_spe.progress import plain
from fastspeech_spe.segment.outcome import Outcome

LOUD_ROOM = -20  # dB of background, against speech


def account(outcomes: list[Outcome]) -> dict:
    kept, recordings = defaultdict[Source, float](float), []
    for outcome in outcomes:
        for clip in outcome.clips.values():
            kept[clip.source] += clip.end - clip.start
        tape = outcome.reading.tape
        recordings += [
            {
                "source": source.name,
                "text": source.text and source.text.name,
                "seconds": round(float(length * MEL.frame_seconds), 3),
                "kept": round(kept[source], 3),
                "background": round(outcome.rooms[source]) if source in outcome.rooms else None,
            }
            for source, length in zip(
                outcome.reading.sources, tape.stops - tape.starts, strict=True
            )
        ]
    left_out = [stretch for outcome in outcomes for stretch in outcome.left_out]
    return {
        "utterances": sum(len(outcome.clips) for outcome in outcomes),
        "recordings": recordings,
        "left_out": [vars(stretch) | {"source": stretch.source.name} for stretch in left_out],
        "unread": [passage for outcome in outcomes for passage in outcome.unread],
    }


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def _quoted(text: str) -> str:
    short = text if len(text) <= 90 else f"{text[:50]} … {text[-35:]}"
    return f': "{short}"' if text else ""


def describe(record: dict, most: int | None = None) -> str:
    """With the `most` longest of each kind of fault, or with all."""
    recordings = record["recordings"]
    kept, whole = (sum(own[key] for own in recordings) / 60 for key in ("kept", "seconds"))
    clips = f"{record['utterances']:,} clip" + "s" * (record["utterances"] != 1)
    lines = [f"Cut {clips}, {kept:.1f} minutes, from {whole:.1f} minutes."]
    if record["transcribed_by"]:
        count = sum(not own["text"] for own in recordings)
        lines.append(
            f"The transcripts of {count:,} of {len(recordings):,} recordings are a model's, and "
            f"may be wrong: {record['transcribed_by']}, in the language '{record['heard']}'."
        )
    return "\n".join([*map(plain, lines), faults(record, most)]).rstrip()


def faults(record: dict, most: int | None) -> str:
    lines: list[str] = []
    kinds = {
        "Skipped": [(0, f"{own['source']} {own['reason']}") for own in record["skipped"]],
        "Not used, being named like no recording": [(0, name) for name in record["unused"]],
        "Kept, but noisy throughout, as the voice will be": [
            (own["seconds"], f"{own['source']}: {-own['background']} dB under the speech")
            for own in record["recordings"]
            if own["background"] is not None and own["background"] > LOUD_ROOM
        ],
        "Sound left out": [
            (
                own["end"] - own["start"],
                f"{own['source']} {clock(own['start'])}-{clock(own['end'])} "
                f"{own['reason']}{_quoted(own['text'])}",
            )
            for own in record["left_out"]
        ],
        "Text not found in the sound": [
            (own["words"], f"{own['place']}{_quoted(own['text'])}") for own in record["unread"]
        ],
    }
    for title, items in kinds.items():
        shown = sorted(sorted(range(len(items)), key=lambda n: -items[n][0])[:most])
        more = f", of which the {most} longest" if len(shown) < len(items) else ""
        lines += [f"{title}: {len(items):,}{more}"] * bool(items)
        lines += [f"  {items[n][1]}" for n in shown]
    return "\n".join(map(plain, lines))
