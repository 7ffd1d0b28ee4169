"""What preparing found, as data and as text for a person to act on."""

import re
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.listing import Listing
from fastspeech_spe.phones import ARPABET, Phone
from fastspeech_spe.progress import plain
from fastspeech_spe.store import SPLITS

if TYPE_CHECKING:
    from fastspeech_spe.prepare.clips import Entry

RARE = 10  # a token heard fewer times in training will not be learnt well
WORST = 5


def make_report(
    entries: list["Entry"], listing: Listing, ranges: dict[str, tuple], token_kind: str
) -> dict[str, Any]:
    seconds = np.array([entry.n_frames for entry in entries]) * MEL.frame_seconds
    english = token_kind == "phones" and entries[0].words[0].tokens[0] in ARPABET
    heard = Counter(dict.fromkeys((phone.rstrip("012") for phone in ARPABET if english), 0))
    for entry in entries:
        for token in (token for word in entry.words for token in word.tokens):
            sound = token.rstrip("012") if english else Phone.of(token).sound
            heard[sound if token_kind == "phones" else token] += entry.split == "train"
    guessed = Counter(
        (word.text, " ".join(word.tokens)) for e in entries for word in e.words if word.guessed
    )
    splits, clips = Counter(e.split for e in entries), Counter(e.recording.speaker for e in entries)
    ranked = sorted(entries, key=lambda entry: -entry.misfit)
    first = entries[0].recording
    return {
        "read_as": [
            {"columns": how, "files": len(files), "first": files[0]}
            for how, files in listing.read_as.items()
            if files
        ],
        "sample": {key: getattr(first, key) for key in ("id", "speaker", "text", "place")},
        "utterances": len(entries),
        "hours": round(float(seconds.sum()) / 3600, 5),
        "seconds": {
            name: round(float(measure(seconds)), 2)
            for name, measure in (("shortest", np.min), ("median", np.median), ("longest", np.max))
        },
        "splits": {name: splits[name] for name in SPLITS},
        "set_aside": [entry.recording.id for entry in ranked if not entry.split],
        "speakers": {
            name: {"utterances": clips[name], "pitch_range": [round(edge) for edge in ranges[name]]}
            for name in sorted(ranges)
        },
        "token_kind": token_kind,
        "coverage": dict(sorted(heard.items())),
        "guessed": [{"word": w, "phones": p, "count": n} for (w, p), n in guessed.most_common()],
        "skipped": listing.skipped,
        "flagged": [
            {"id": e.recording.id, "reason": f"{'; '.join(e.doubts)} ({e.recording.place})"}
            for e in ranked
            if e.doubts
        ],
        "worst_fits": [
            {"id": e.recording.id, "misfit": round(e.misfit, 2)} for e in ranked[:WORST]
        ],
    }


def how_read(report: dict[str, Any]) -> list[str]:
    """A line for each way in which transcripts were read, and one clip as it was understood."""
    lines = []
    for way in report.get("read_as", ()):
        more = f" and {way['files'] - 1:,} more" if way["files"] > 1 else ""
        lines.append(f"Read {way['first']}{more} as {way['columns']}")
    if clip := report.get("sample"):
        lines.append("  {place}: id {id}, speaker {speaker}, text: {text:.200}".format(**clip))
        if re.search("[ˈˌ]", clip["text"]):
            lines.append("  These are phonemes, so a voice trained on them reads no plain text.")
    return list(map(plain, lines))


def summary(report: dict[str, Any], most: int = 5) -> str:
    """How the corpus was read, its size, and its first `most` faults of each kind."""
    return "\n".join([*how_read(report), _size(report), *_faults(report, most)])


def _size(report: dict[str, Any]) -> str:
    hours = report["hours"]
    length = f"{hours:.2f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"
    splits = ", ".join(f"{count:,} {name}" for name, count in report["splits"].items())
    aside = f", {len(report['set_aside'])} set aside" if report["set_aside"] else ""
    return f"Corpus: {report['utterances']:,} clips, {length} ({splits}{aside})"


def _faults(report: dict[str, Any], most: int) -> list[str]:
    lines = []
    for key, title in (("skipped", "Skipped"), ("flagged", "Kept but doubtful")):
        if clips := report[key]:
            lines.append(f"{title}: {len(clips):,}")
            lines += [f"  {plain(clip['id'])}: {plain(clip['reason'])}" for clip in clips[:most]]
            if len(clips) > most:
                lines.append(f"  and {len(clips) - most:,} more; `prepare --json` lists all")
    if report.get("unfit"):
        lines.append(f"No voice can learn from this corpus: {report['unfit']}.")
    return lines


def describe(report: dict[str, Any]) -> str:
    """The whole report."""
    lengths = ", ".join(f"{name} {value:.1f} s" for name, value in report["seconds"].items())
    speakers = [
        f"{plain(name)} ({own['utterances']:,} clips, "
        f"pitch within {own['pitch_range'][0]}-{own['pitch_range'][1]} Hz)"
        for name, own in report["speakers"].items()
    ]
    coverage = report["coverage"]
    missing = [token for token, count in coverage.items() if not count]
    rare = [f"{token} ({count})" for token, count in coverage.items() if 0 < count < RARE]
    lines = [
        *how_read(report),
        _size(report),
        f"Lengths: {lengths}",
        f"Speakers: {_some(speakers)}",
    ]
    lines.append(
        f"Coverage: {len(coverage) - len(missing)} of {len(coverage)} {report['token_kind']} "
        "are heard in training"
    )
    if missing:
        lines.append(f"  never: {_some(missing, 40)}")
    if rare:
        lines.append(f"  fewer than {RARE} times: {_some(rare, 40)}")
    if guessed := report["guessed"]:
        lines.append(f"Guessed words: {len(guessed):,}; mend any with --set data.lexicon=FILE")
        lines += [f"  {g['word']}  {g['phones']}  ({g['count']}x)" for g in guessed[:10]]
    fits = [f"{plain(clip['id'])} ({clip['misfit']:.1f})" for clip in report["worst_fits"]]
    lines.append(f"Transcripts that fit worst (1 is usual): {', '.join(fits)}")
    return "\n".join(
        [*lines, *(_faults(report, 50) or ["No clip is skipped, clipped, silent or doubtful."])]
    )


def _some(items: list[str], most: int = 10) -> str:
    return ", ".join(items[:most]) + f", and {len(items) - most:,} more" * (len(items) > most)
