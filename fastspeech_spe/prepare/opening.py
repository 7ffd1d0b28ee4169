"""From what a user names as a corpus to a store that is up to date."""

import hashlib
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from fastspeech_spe.config import DataConfig
from fastspeech_spe.corpus.downloads import ARCHIVES, download
from fastspeech_spe.corpus.listing import Listing, list_corpus
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled
from fastspeech_spe.prepare.report import summary
from fastspeech_spe.prepare.request import Request
from fastspeech_spe.progress import note
from fastspeech_spe.store import Store, is_store

DEFAULTS = DataConfig()


def prepare(
    corpus: str | Path,
    out: str | Path,
    data: DataConfig = DEFAULTS,
    splits: str | Path | None = None,
    durations: str | Path | None = None,
    fingerprint: str | None = None,
) -> Store:
    """Prepare `corpus` into `out`, unless what is there was made from the very same input.

    `splits` is a folder with lists of ids, and `durations` one with TextGrids. With
    `fingerprint`, a corpus that comes out as any other is refused, and `out` stays as it is.
    """
    source = locate(corpus)
    if _is_prepared(source):
        store = Store(source)
        earlier = Request(**store.source["request"])
        if _original(store) is None:
            raise UserError(
                f"{source} is already prepared, and its recordings are no longer in "
                f"{earlier.corpus}. Use it as it is, or name the recordings."
            )
        source = Path(earlier.corpus)
        splits, durations = splits or earlier.splits, durations or earlier.durations
    for name, folder in (("splits", splits), ("durations", durations)):
        if folder and not Path(folder).is_dir():
            raise UserError(f"--{name} must name a folder, and {folder} is not one.")
    if data.lexicon and not Path(data.lexicon).is_file():
        raise UserError(f"Setting 'data.lexicon' must name a file, and {data.lexicon} is not one.")
    paths = [
        str(Path(path).absolute()) if path else "" for path in (data.lexicon, splits, durations)
    ]
    request = Request(str(source.absolute()), data.tokens, data.language, *paths)
    listing = list_corpus(source)
    return _up_to_date(request, listing, _signature(request, listing), Path(out), fingerprint)


def open_corpus(
    corpus: str | Path, work: Path, data: DataConfig = DEFAULTS, fingerprint: str | None = None
) -> Store:
    """Open a prepared folder, or prepare anything else into `work` unless it is already there.

    A prepared folder whose recordings are still at hand, and have changed, is not used: they are
    prepared afresh into `work`. `fingerprint` guards `work`, as in `prepare`.
    """
    source = locate(corpus)
    if not _is_prepared(source):
        return _announced(prepare(source, work, data, fingerprint=fingerprint))
    store = Store(source)
    _check_settings(store, data)
    request = Request(**store.source["request"])
    if (listing := _original(store)) is None:
        return store
    try:
        signature = _signature(request, listing)
    except OSError:  # its lexicon, splits or TextGrids are gone
        return store
    if signature == store.source["signature"]:
        return store
    note(f"{source} is out of date: {request.corpus} has changed. Using it as it is now.")
    return _announced(_up_to_date(request, listing, signature, work, fingerprint))


def align(corpus: str | Path, out: str | Path, data: DataConfig = DEFAULTS) -> dict:
    """Write `out/ID.TextGrid` for each usable clip. Returns the report that `prepare` gives."""
    from fastspeech_spe.alignment.textgrids import write_textgrids

    if Path(out).exists() and not Path(out).is_dir():
        raise UserError(f"{out} is a file. Name a folder for the TextGrids.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        source = locate(corpus)
        make = open_corpus if _is_prepared(source) else prepare
        store = make(source, Path(work), data)
        write_textgrids(store, Path(out))
        return store.report


def locate(corpus: str | Path) -> Path:
    """The folder or file that `corpus` means. What exists on disk wins over a name."""
    path, name = Path(corpus).expanduser(), str(corpus).lower()
    if not name:
        raise UserError("The corpus's name is empty.")
    # `train ljspeech --out ljspeech` makes a folder of that name, which is not the corpus.
    if name in ("sample", *ARCHIVES) and not (is_store(path) or _holds_corpus(path)):
        return bundled("data/sample") if name == "sample" else download(name)
    if not path.exists():
        raise UserError(
            f"The corpus {corpus} does not exist. Name a folder, a list file, a prepared folder, "
            f"or one of: sample, {', '.join(ARCHIVES)}."
        )
    return path


def _original(store: Store) -> Listing | None:
    """The recordings that `store` was made from, unless they are gone or are others now."""
    try:
        listing = list_corpus(Path(store.source["request"]["corpus"]))
    except (UserError, OSError):
        return None
    kept = {clip.id for clip in store.clips} & {recording.id for recording in listing.recordings}
    return listing if 2 * len(kept) >= len(store.clips) else None


def _holds_corpus(path: Path) -> bool:
    with suppress(UserError):
        return path.exists() and bool(list_corpus(path))
    return any(path.glob("metadata.*"))


def _is_prepared(path: Path) -> bool:
    """A corpus that was prepared into its own folder still counts as recordings."""
    return is_store(path) and not _holds_corpus(path)


def _check_settings(store: Store, data: DataConfig) -> None:
    """Refuse settings that ask for something else than `store` holds."""
    conflicts = []
    if data.tokens not in (store.token_kind, store.source["request"]["tokens"]):
        conflicts.append(f"data.tokens={store.token_kind}, not {data.tokens}")
    if data.language not in (store.language, "auto"):
        conflicts.append(f"data.language={store.language}, not {data.language}")
    if data.lexicon and _digest(Path(data.lexicon)) != store.source["lexicon"]:
        conflicts.append(f"another data.lexicon than {data.lexicon}")
    if conflicts:
        raise UserError(
            f"{store.folder} was prepared with {', and '.join(conflicts)}. "
            "Change the setting with --set, or prepare the recordings again."
        )


def _up_to_date(
    request: Request, listing: Listing, signature: str, out: Path, fingerprint: str | None
) -> Store:
    with suppress(UserError):  # nothing is there, or it is damaged
        store = Store(out)
        if store.source["signature"] == signature:
            return store
    from fastspeech_spe.prepare.build import build

    lexicon = _digest(Path(request.lexicon)) if request.lexicon else ""
    source = {"request": asdict(request), "signature": signature, "lexicon": lexicon}
    build(request, listing, out, source, fingerprint)
    return Store(out)


def _announced(store: Store) -> Store:
    note(summary(store.report))
    return store


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _signature(request: Request, listing: Listing) -> str:
    """A hash of everything that preparing reads: of content, as times and sizes can deceive."""

    def digest(path: Path) -> str:
        try:
            return _digest(path)
        except OSError:  # `build` names it
            return ""

    extras = [Path(request.lexicon)] if request.lexicon else []
    for folder, pattern in ((request.splits, "*"), (request.durations, "**/*.[Tt]ext[Gg]rid")):
        if folder:
            extras += sorted(path for path in Path(folder).glob(pattern) if path.is_file())
            if not Path(folder).is_dir():
                raise FileNotFoundError(folder)
    with ThreadPoolExecutor(4) as pool:
        sounds = list(pool.map(digest, (recording.path for recording in listing.recordings)))
    parts = [
        asdict(replace(request, corpus="", lexicon="", splits="", durations="")),
        [(path.name, _digest(path)) for path in extras],
        [(r.id, r.text, r.speaker, r.place) for r in listing.recordings],
        sounds,
        listing.skipped,
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
