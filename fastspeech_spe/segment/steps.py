"""The steps of segmenting, in order. Each recording is decoded as a stream, and never held."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from fastspeech_spe.config import DataConfig
from fastspeech_spe.corpus.unsegmented import RECORD, WORK, find_sources
from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.files import sole_writer
from fastspeech_spe.metrics.intelligibility import WHISPER
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.progress import counting, note, plain
from fastspeech_spe.revision import code_digest
from fastspeech_spe.segment.listening import listen
from fastspeech_spe.segment.outcome import work_out
from fastspeech_spe.segment.report import account, faults
from fastspeech_spe.segment.script import Script
from fastspeech_spe.segment.sources import (
    CODE,
    VERSION,
    check_length,
    digests,
    read_record,
)
from fastspeech_spe.segment.texts import read_paragraphs
from fastspeech_spe.segment.transcribing import Transcriber
from fastspeech_spe.segment.writing import LIST, REPORT, write_corpus
from fastspeech_spe.text import FrontEnd, detect_language, read_lexicon, reading_rules
from fastspeech_spe.workers import parallel_map

JOURNAL = ".transcripts.jsonl"
DEFAULTS = DataConfig()
ADVICE = (
    " It must be speech, and any text beside it must be what was read. "
    "If that is not English, add --set data.language=CODE."
)


def segment(
    recordings: str | Path,
    out: str | Path,
    data: DataConfig = DEFAULTS,
    whisper: str | None = None,
    lexicons: Mapping[str, Mapping[str, list[str]]] | None = None,
) -> dict:
    """Cut a recording, or a folder of them, into a corpus in `out`. Returns `segments.json`.

    Those with no text are transcribed by the model `whisper`. Of `lexicons`, the language's lies
    beneath `data.lexicon`. If `out` was made from the same input, it stays as it is, edits and all.
    """
    named, out, whisper = Path(recordings).expanduser(), Path(out), whisper or WHISPER
    sources, unused = find_sources(named)
    if any(source.path.resolve().is_relative_to(out.resolve()) for source in sources):
        raise UserError(f"{out} holds the recordings. Name another folder for the clips.")
    check_length(sum(source.seconds for source in sources) / 3600)
    texts = {path: read_paragraphs(path) for path in {s.text for s in sources} if path}
    lexicon = read_lexicon(Path(data.lexicon)) if data.lexicon else {}
    with parallel_map() as parallel:
        known = dict(zip(sources, parallel(digests, sources), strict=True))
    given = [[s.name, s.speaker, *own] for s, own in known.items()], data.language, lexicon, whisper
    signature = hashlib.sha256(json.dumps([given, code_digest(*CODE)]).encode()).hexdigest()
    record = read_record(out)
    if record.get("signature") == signature and (out / LIST).exists():
        return record
    if untold := [source for source in sources if not source.text and source.seconds]:
        more = f" and {len(untold) - 1:,} more" * (len(untold) > 1)
        note(plain(f"No text is named like {untold[0].name}{more}, so {whisper} will transcribe."))
        with needs_extra("transcribe"):  # now, and not after hours were decoded
            import ctranslate2  # noqa: F401

    OutputFolder(out).check(out / name for name in (RECORD, LIST, REPORT))
    with sole_writer(out), parallel_map() as parallel:
        ours, audio_digests = OutputFolder(out), {source: own[0] for source, own in known.items()}
        readings, skipped = listen(audio_digests, out / WORK, parallel)
        paragraphs = {r: [own for path in r.texts for own in texts[path]] for r in readings}
        record = {"version": VERSION, "transcribed_by": None, "heard": None}
        if textless := [reading for reading in readings if not reading.texts]:
            ours.reserve(out / JOURNAL)
            transcriber = Transcriber(whisper, data.language, out / JOURNAL, audio_digests)
            transcripts, heard = transcriber.transcribe(textless, parallel)
            paragraphs.update(zip(textless, transcripts, strict=True))
            record |= {"transcribed_by": whisper, "heard": heard}

        written = [paragraph.text for own in paragraphs.values() for paragraph in own]
        language = detect_language(written) if data.language == "auto" else data.language
        lexicon = {**(lexicons or {}).get(language, {}), **lexicon}
        token_kind, language = reading_rules("phones", data.language, written, lexicon)
        front_end = FrontEnd(token_kind, language, lexicon)
        scripts = [Script(own, front_end, token_kind == "phones") for own in paragraphs.values()]
        with counting("Finding the text", sum(len(r.tape) for r in readings)) as count:
            outcomes = list(parallel(partial(work_out, update=count), readings, scripts))

        record |= {"token_kind": token_kind, "language": language, **account(outcomes)}
        record |= {"skipped": skipped, "unused": [path.name for path in unused]}
        record |= {"signature": signature, "digests": {s.name: own for s, own in known.items()}}
        if not record["utterances"]:
            advice = ADVICE * bool(readings)
            raise UserError(f"No clip can be cut from {named}.{advice}\n{faults(record, 5)}")
        write_corpus(outcomes, record, ours)
        shutil.rmtree(out / WORK)
    return record
