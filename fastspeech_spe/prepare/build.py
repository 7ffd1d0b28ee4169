"""The steps of preparing, in order. Audio passes through memory a few clips at a time."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fastspeech_spe.alignment.aligner import Aligner, features
from fastspeech_spe.alignment.textgrids import take_textgrids
from fastspeech_spe.audio import BadAudio, filter_bank
from fastspeech_spe.audio.pitch import pitch_range, track_pitch
from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.given_splits import read_splits
from fastspeech_spe.corpus.listing import Listing, Recording
from fastspeech_spe.errors import UserError
from fastspeech_spe.prepare.clips import Entry, extract_features
from fastspeech_spe.prepare.doubts import judge_corpus, judge_fit
from fastspeech_spe.prepare.report import make_report
from fastspeech_spe.prepare.request import Request
from fastspeech_spe.progress import progress_bar
from fastspeech_spe.store import StoreWriter, assign_splits, store_writer
from fastspeech_spe.store.splits import id_hash
from fastspeech_spe.text import FrontEnd, detect_language, read_lexicon, reading_rules
from fastspeech_spe.tokens import PAUSES, Word, token_sequence
from fastspeech_spe.workers import Map, parallel_map

ALIGNER_SECONDS = 15 * 60  # of audio that the aligner learns from; more adds little
RANGE_SECONDS = 60  # of each speaker's audio, to find the range of their pitch


def build(
    request: Request, listing: Listing, out: Path, source: dict, fingerprint: str | None
) -> None:
    lexicon = read_lexicon(Path(request.lexicon)) if request.lexicon else {}
    texts = [recording.text for recording in listing.recordings]
    if request.inherited:
        language = detect_language(texts) if request.language == "auto" else request.language
        lexicon = request.inherited.get(language, {}) | lexicon
    token_kind, language = reading_rules(request.tokens, request.language, texts, lexicon)
    front_end = FrontEnd(token_kind, language, lexicon)
    given = {recording.id: recording.split for recording in listing.recordings if recording.split}
    if request.splits:
        given = read_splits(Path(request.splits), listing)
    with store_writer(out) as writer, parallel_map() as parallel:
        entries = _read_clips(listing, front_end, writer, parallel)
        if not entries:
            raise listing.nothing_usable()
        if request.durations:
            take_textgrids(Path(request.durations), entries, token_kind)
        ranges = _pitch_ranges(entries, writer, parallel)
        _align_and_track(entries, ranges, writer, parallel)
        unfit = "" if request.durations else judge_corpus(entries, token_kind)
        _split(judge_fit(entries, token_kind, unfit), given)

        sequences = [token_sequence(entry.words) for entry in entries]
        inventory = [*PAUSES, *sorted({t for tokens in sequences for t in tokens} - {*PAUSES})]
        ids, speakers = {token: i for i, token in enumerate(inventory)}, sorted(ranges)
        writer.append(
            tokens=[ids[token] for tokens in sequences for token in tokens],
            durations=np.concatenate([entry.durations for entry in entries]),
            filter_bank=filter_bank(),
        )
        content: dict = {"token_kind": token_kind, "language": language, "lexicon": lexicon}
        content |= {"inventory": inventory, "speakers": speakers}
        numbers = {speaker: i for i, speaker in enumerate(speakers)}
        content["clips"] = [_row(entry, numbers[entry.recording.speaker]) for entry in entries]
        report = make_report(entries, listing, ranges, token_kind) | {"unfit": unfit}
        if fingerprint not in (writer.finish(content, source, report), None):
            raise UserError(
                f"{out.parent} was trained on another corpus than {request.corpus} is now: its "
                "recordings, transcripts or lexicon differ. Choose another folder."
            )


def _read_clips(
    listing: Listing, front_end: FrontEnd, writer: StoreWriter, parallel: Map
) -> list[Entry]:
    """Store each usable clip's audio, mel and energy; note the others in `listing`."""

    # Where all is in capitals, as in LibriSpeech, they do not mark a word to be spelled out.
    in_capitals = all(r.text.isascii() and r.text.isupper() for r in listing.recordings)

    def read(recording: Recording) -> list[Word] | str:
        try:
            return front_end.words(recording.text.lower() if in_capitals else recording.text)
        except UserError as error:
            return f"its text cannot be spoken: {str(error).rstrip('.')}"

    def extract(recording: Recording, words: list[Word] | str) -> tuple[Entry, dict] | str:
        try:
            return words if isinstance(words, str) else extract_features(recording, words)
        except BadAudio as error:
            return f"its audio {error.reason}"

    entries: list[Entry] = []
    recordings = listing.recordings
    with progress_bar("Reading audio", len(recordings)) as update:
        for done, result in enumerate(parallel(extract, recordings, map(read, recordings))):
            if isinstance(result, str):
                listing.skip(recordings[done].id, recordings[done].place, result)
            else:
                entry, arrays = result
                entry.first_frame = entries[-1].frames.stop if entries else 0
                entries.append(entry)
                writer.append(**arrays)
            update(done + 1)
    return entries


def _sample(entries: Iterable[Entry], seconds: float) -> list[Entry]:
    """About that much audio, drawn evenly from the corpus and the same each time."""
    shuffled = sorted(entries, key=lambda entry: id_hash(f"sample {entry.recording.id}"))
    ends = np.cumsum([entry.n_frames for entry in shuffled]) * MEL.frame_seconds
    return shuffled[: np.searchsorted(ends, seconds) + 1]


def _pitch_ranges(entries: list[Entry], writer: StoreWriter, parallel: Map) -> dict[str, tuple]:
    by_speaker = defaultdict(list)
    for entry in entries:
        by_speaker[entry.recording.speaker].append(entry)

    def speaker_range(own: list[Entry]) -> tuple[float, float]:
        return pitch_range(writer.audio(entry.frames) for entry in _sample(own, RANGE_SECONDS))

    return dict(zip(by_speaker, parallel(speaker_range, by_speaker.values()), strict=True))


def _align_and_track(
    entries: list[Entry], ranges: dict, writer: StoreWriter, parallel: Map
) -> None:
    """Train the aligner; then give each entry its durations and its fit, and store its pitch."""

    def example(entry: Entry) -> tuple[np.ndarray, list[str]]:
        return features(writer.audio(entry.frames)), token_sequence(entry.words)

    def durations_and_f0(entry: Entry) -> np.ndarray:
        alignment = aligner.align(*example(entry))
        entry.misfit = alignment.misfit
        if not len(entry.durations):
            entry.durations = alignment.durations
        return track_pitch(writer.audio(entry.frames), *ranges[entry.recording.speaker])

    aligner = Aligner(list(parallel(example, _sample(entries, ALIGNER_SECONDS))), parallel)
    with progress_bar("Aligning", len(entries)) as update:
        for done, pitch in enumerate(parallel(durations_and_f0, entries), 1):
            writer.append(pitch=pitch)
            update(done)


def _split(entries: list[Entry], given: dict[str, str]) -> None:
    """The user's lists decide; the hash fills any split that they leave empty."""
    unlisted = [
        entry.recording for entry in entries if given.get(entry.recording.id, "train") == "train"
    ]
    if not unlisted:
        raise UserError("The given splits leave no usable clip to train on.")
    hashed = assign_splits({recording.id: recording.speaker for recording in unlisted})
    listed = {given.get(entry.recording.id) for entry in entries}
    for entry in entries:
        split = hashed.get(entry.recording.id)
        entry.split = (
            given[entry.recording.id] if not split else "train" if split in listed else split
        )


def _row(entry: Entry, speaker: int) -> dict:
    """The fields of a `Clip`, with lengths in place of its slices."""
    return {
        "id": entry.recording.id,
        "text": entry.recording.text,
        "speaker": speaker,
        "split": entry.split,
        "frames": entry.n_frames,
        "tokens": len(entry.durations),
        "words": [word.text for word in entry.words],
        "start": entry.start,
        "seconds": entry.seconds,
    }
