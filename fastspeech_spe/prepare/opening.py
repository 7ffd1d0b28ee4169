"""From what a user names as a corpus to a store that is up to date."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fastspeech_spe.config import MEL, DataConfig
from fastspeech_spe.corpus.columns import declared
from fastspeech_spe.corpus.downloads import ARCHIVES, download
from fastspeech_spe.corpus.listing import Listing, list_corpus
from fastspeech_spe.corpus.unsegmented import SEGMENTS, needs_segmenting
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled, file_digest
from fastspeech_spe.prepare.report import how_read, summary
from fastspeech_spe.prepare.request import (
    DEFAULTS,
    PATHS,
    Request,
    audio_digests,
    holds_corpus,
    is_prepared,
    lost_clips,
    provenance,
    staleness,
)
from fastspeech_spe.prepare.resuming import check_same_corpus, find_store
from fastspeech_spe.progress import note
from fastspeech_spe.store import Store, is_store

Lexicons = Mapping[str, Mapping[str, list[str]]]  # by language: {info.language: info.lexicon}
FEW_MINUTES = 20


def prepare(
    corpus: str | Path,
    out: str | Path,
    data: DataConfig | Mapping[str, str] | None = None,
    splits: str | Path | None = None,
    durations: str | Path | None = None,
    lexicons: Lexicons | None = None,
) -> Store:
    """Prepare `corpus` into `out`, unless what is there was made from the very same input.

    `data` is the `data` settings, or some of them by name. `splits` is a folder with lists of ids,
    and `durations` one with TextGrids. `lexicons` lie beneath `data.lexicon`.
    What is not given stays as `corpus`, or `out` from the same recordings, was prepared with.
    """
    source, out = locate(corpus), Path(out)
    if not is_prepared(source) and needs_segmenting(source):
        asked = (Request.of(out) or Request("")).changed(data or {})
        source = _segmented(source, out, asked.over(lexicons or {}))
    earlier = Request.of(source) or Request(str(source.absolute()))
    if is_prepared(source) and not Path(earlier.corpus).exists():
        raise UserError(
            f"{source} is already prepared, and its recordings are no longer in "
            f"{earlier.corpus}. Use it as it is, or name the recordings."
        )
    there = None if is_store(source) else Request.of(out)
    if there and Path(there.corpus).resolve() == source.resolve():
        earlier = there
    given = {"splits": splits, "durations": durations}
    given = {name: value for name, value in given.items() if value}
    request = earlier.changed(data or {}).changed(given).over(lexicons or {})
    fresh = asdict(Request(request.corpus).changed(data or {}).changed(given))
    kept = {k: v for k, v in asdict(request).items() if v != fresh[k] and k != "inherited"}
    if kept:
        listed = ", ".join(f"{PATHS.get(k, f'data.{k}')} {v}" for k, v in kept.items())
        note(f"Keeping what it was prepared with before: {listed}")
    listing = _listed(request)
    return _up_to_date(request, listing, provenance(request, listing), out)


def open_corpus(
    corpus: str | Path,
    work: Path,
    data: DataConfig = DEFAULTS,
    fingerprint: str | None = None,
    lexicons: Lexicons | None = None,
    kept: Path | None = None,
) -> Store:
    """Open a prepared folder, or prepare anything else into `work` unless it is already there.

    A prepared folder that is out of date is not used while its recordings are at hand: they are
    prepared afresh into `work`. Of `lexicons`, the corpus's language's lies beneath `data.lexicon`.

    `fingerprint` is that of the store on which a run began, in `work` or in `kept`. That store is
    then used as it is, and another corpus is refused.
    """
    source, work = locate(corpus), Path(work)
    store = find_store(fingerprint, source, kept, work) if fingerprint else None
    if store:  # a run names the lexicon that it began with, which may be gone
        _check_settings(store, data if Path(data.lexicon).is_file() else replace(data, lexicon=""))
        check_same_corpus(store, source, data.columns, work.parent)
        return store
    if is_store(source):
        try:
            store = Store(source)
            _check_settings(store, data)
        except UserError:
            if is_prepared(source):
                raise
            store = None  # its recordings lie beside it
    elif needs_segmenting(source):
        source = _segmented(source, work, Request("").changed(data).over(lexicons or {}))
    request = Request.of(source) or Request(str(source.absolute()))
    if store:  # its settings say no less than `data` does
        request = request.changed({k: v for k in ("lexicon", "columns") if (v := getattr(data, k))})
    else:
        request = request.changed(data)
    request = request.over(lexicons or {})
    if not store:
        listing = _listed(request)
        made = provenance(request, listing)
    elif changed := _if_out_of_date(store, request):
        listing, made = changed
    else:
        return store
    del store  # Windows cannot replace a file that is mapped, and `work` may be this folder
    store = _up_to_date(request, listing, made, work, fingerprint)
    note(summary(store.report))
    return store


def align(corpus: str | Path, out: str | Path, data: DataConfig = DEFAULTS) -> dict:
    """Write `out/ID.TextGrid` for each usable clip. Returns the report that `prepare` gives."""
    from fastspeech_spe.alignment.textgrids import write_textgrids

    if Path(out).exists() and not Path(out).is_dir():
        raise UserError(f"{out} is a file. Name a folder for the TextGrids.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        if is_store(source := locate(corpus)):
            store = open_corpus(source, Path(work), data)
        else:  # never cut first: the TextGrids would be of clips that the user does not have
            listing = _listed(request := Request(str(source.absolute())).changed(data))
            store = _up_to_date(request, listing, provenance(request, listing), Path(work))
        write_textgrids(store, Path(out))
        report = store.report
        del store  # Windows cannot delete a file that is mapped
    return report


def check_trainable(store: Store) -> None:
    """Refuse a corpus whose transcripts, as a whole, are not what its recordings say."""
    if reason := store.report.get("unfit"):
        lines = [f"No voice can learn from this corpus: {reason}.", *how_read(store.report)]
        raise UserError("\n".join([*lines, "Mend the transcripts, or name them with --columns."]))


def advise_init(store: Store) -> None:
    """For a voice that starts from random weights. The bundled one reads phones only."""
    minutes = sum(clip.n_frames for clip in store.clips) * MEL.frame_seconds / 60
    if minutes < FEW_MINUTES and store.token_kind == "phones":
        note(f"With only {minutes:.1f} minutes of speech, --init bundled will sound better.")


def locate(corpus: str | Path) -> Path:
    """The folder or file that `corpus` means. What exists on disk wins over a name."""
    path, name = Path(corpus).expanduser(), str(corpus).lower()
    if not name:
        raise UserError("The corpus's name is empty.")
    # `train ljspeech --out ljspeech` makes a folder of that name, which is not the corpus.
    if name in ("sample", *ARCHIVES) and not (is_store(path) or holds_corpus(path)):
        return bundled("data/sample") if name == "sample" else download(name)
    if not path.exists():
        raise UserError(
            f"The corpus {corpus} does not exist. Name a folder, a recording, a list file, "
            f"or one of: sample, {', '.join(ARCHIVES)}."
        )
    return path


def _segmented(source: Path, prepared: Path, request: Request) -> Path:
    """Cut long recordings into a corpus, within the folder that is to be prepared from it."""
    from fastspeech_spe.segment import segment
    from fastspeech_spe.segment.report import describe

    data = DataConfig(language=request.language, lexicon=request.lexicon)
    note(describe(segment(source, prepared / SEGMENTS, data, lexicons=request.inherited), most=5))
    note(f"The clips are in {prepared / SEGMENTS}, with all that was left out in report.txt.")
    return prepared / SEGMENTS


def _listed(request: Request) -> Listing:
    if request.columns:
        declared(request.columns)  # also where no list is read
    return list_corpus(Path(request.corpus), request.columns)


def _if_out_of_date(store: Store, request: Request) -> tuple[Listing, dict[str, Any]] | None:
    """What to prepare in place of `store`; None to use it. Says which, unless it is up to date."""
    unheard = _unheard(store, request.inherited.get(store.language, {}))
    lacking = f"it lacks the voice's way to say '{unheard[0]}'" if unheard else ""
    try:
        listing = _listed(request)
        if not {clip.id for clip in store.clips} & {r.id for r in listing.recordings}:
            raise UserError(f"{request.corpus} holds none of its clips now.")
    except (UserError, OSError) as error:
        gone = not Path(request.corpus).exists()
        why = f"{request.corpus} is not there." if gone else str(error).split("\n")[0]
        note(f"Using {store.folder} as it is{lacking and f', although {lacking}'}: {why}")
        return None
    try:
        made = provenance(request, listing)
    except UserError as error:  # its lexicon, splits or TextGrids are gone
        if lost_clips(store, listing, audio_digests(listing)):
            raise UserError(
                f"{store.folder} is out of date, and cannot be made again: {error}"
            ) from None
        note(f"Using {store.folder} as it is, since it cannot be made again: {error}")
        return None
    if not (reason := staleness(store, made) or lacking):
        return None
    note(f"{store.folder} is out of date: {reason}. Preparing the recordings as they are now.")
    return listing, made


def _unheard(store: Store, entries: Mapping[str, list[str]]) -> list[str]:
    """The entries that `store` was prepared without, and whose words its transcripts have."""
    if not (new := [entry for entry in entries if entry not in store.lexicon]):
        return []
    text = " ".join(word for clip in store.clips for word in (clip.text, *clip.words))
    words = set(re.findall(r"\w+", text.casefold()))
    return [entry for entry in new if words.issuperset(re.findall(r"\w+", entry.casefold()))]


def _check_settings(store: Store, data: DataConfig) -> None:
    """Refuse settings that ask for something else than `store` holds."""
    conflicts = []
    if data.tokens not in (store.token_kind, store.source["request"]["tokens"]):
        conflicts.append(f"data.tokens={store.token_kind}, not {data.tokens}")
    if data.language not in (store.language, "auto"):
        conflicts.append(f"data.language={store.language}, not {data.language}")
    if data.lexicon and file_digest(Path(data.lexicon)) != store.source["lexicon"]:
        conflicts.append(f"another data.lexicon than {data.lexicon}")
    if conflicts:
        raise UserError(
            f"{store.folder} was prepared with {', and '.join(conflicts)}. "
            "Change the setting with --set, or prepare the recordings again."
        )


def _up_to_date(
    request: Request, listing: Listing, made: dict, out: Path, fingerprint: str | None = None
) -> Store:
    with suppress(UserError):  # nothing is there, or it is damaged
        store = Store(out)
        if not staleness(store, made) and store.source["request"] == made["request"]:
            return store
        del store  # Windows cannot replace a file that is mapped
    from fastspeech_spe.prepare.build import build

    build(request, listing, out, made, fingerprint)
    return Store(out)
