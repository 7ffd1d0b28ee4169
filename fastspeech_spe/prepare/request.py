"""What a prepared corpus is made from, and whether that has changed since."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fastspeech_spe.config import DataConfig
from fastspeech_spe.corpus.given_splits import split_lists
from fastspeech_spe.corpus.listing import Listing, list_corpus
from fastspeech_spe.corpus.unsegmented import RECORD
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import file_digest
from fastspeech_spe.revision import code_digest
from fastspeech_spe.store import Store, is_store
from fastspeech_spe.store.reader import INDEX

CODE = ("corpus", "prepare", "alignment", "audio", "text", "phones", "tokens.py")
PATHS = {"lexicon": "data.lexicon", "splits": "--splits", "durations": "--durations"}
DEFAULTS = DataConfig()


@dataclass(frozen=True)
class Request:
    """What to prepare. Paths are absolute; "" is none."""

    corpus: str
    tokens: str = DEFAULTS.tokens
    language: str = DEFAULTS.language
    lexicon: str = ""
    splits: str = ""
    durations: str = ""
    columns: str = ""
    inherited: dict[str, dict] = field(default_factory=dict)  # voices' lexicons, by language

    @staticmethod
    def of(folder: Path) -> "Request | None":
        """What the store in `folder` was made with. No array is mapped, and none need be whole."""
        try:
            request = Request(**json.loads((folder / INDEX).read_bytes())["source"]["request"])
        except (OSError, ValueError, KeyError, TypeError):
            return None
        if not request.is_within(folder):  # prepared in place, and then moved or copied?
            listed = folder / Path(request.corpus).name
            here = listed if listed.is_file() or (listed / RECORD).is_file() else folder
            with suppress(UserError, OSError):
                return replace(request, corpus=str(list_corpus(here, request.columns).source))
        return request

    def is_within(self, folder: Path) -> bool:
        return Path(self.corpus).resolve().is_relative_to(folder.resolve())

    def changed(self, settings: DataConfig | Mapping[str, Any]) -> "Request":
        """With `settings`. In a `DataConfig`, what is empty or "auto" asks for no change."""
        if isinstance(settings, DataConfig):
            settings = {k: v for k, v in asdict(settings).items() if v not in ("", "auto")}
        paths = {k: str(Path(v).absolute()) for k, v in settings.items() if v and k in PATHS}
        return replace(self, **{**settings, **paths})

    def over(self, lexicons: Mapping[str, Mapping]) -> "Request":
        """With more entries beneath those that it has."""
        more = {k: {**v, **self.inherited.get(k, {})} for k, v in lexicons.items() if v}
        return replace(self, inherited=self.inherited | json.loads(json.dumps(more)))  # as stored

    def check_paths(self) -> None:
        for key, name in PATHS.items():
            path, kind = getattr(self, key), "file" if key == "lexicon" else "folder"
            if path and not (Path(path).is_file() if kind == "file" else Path(path).is_dir()):
                raise UserError(f"{name} must name a {kind}, and {path} is not one.")


def audio_digests(listing: Listing) -> dict[str, str]:
    """By id. Of content, as times and sizes can deceive."""

    def digest(path: Path) -> str:
        try:
            return file_digest(path)[:16]
        except OSError:  # `build` names it
            return ""

    with ThreadPoolExecutor(4) as pool:
        digests = pool.map(digest, (recording.path for recording in listing.recordings))
    return dict(zip((recording.id for recording in listing.recordings), digests, strict=True))


def provenance(request: Request, listing: Listing) -> dict[str, Any]:
    """A store's `source`. Its signature covers every file that preparing reads."""
    request.check_paths()
    lexicon = file_digest(Path(request.lexicon)) if request.lexicon else ""
    extras = list(split_lists(Path(request.splits))) if request.splits else []
    if request.durations:
        extras += sorted(Path(request.durations).glob("**/*.[Tt]ext[Gg]rid"))
    audio = audio_digests(listing)
    parts = [
        [request.tokens, request.language, lexicon, audio, listing.skipped, listing.read_as],
        [(path.name, file_digest(path)) for path in extras if path.is_file()],
        [(r.id, r.text, r.speaker, r.place, r.split) for r in listing.recordings],
    ]
    signature = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
    made = {"request": asdict(request), "signature": signature, "code": code_digest(*CODE)}
    return made | {"lexicon": lexicon, "audio": audio}


def staleness(store: Store, source: dict[str, Any]) -> str:
    """Why preparing from `source` might not give `store`; "" if it would."""
    if store.source.get("code") != source["code"]:
        return "another version of fastspeech-spe made it"
    if store.source["signature"] != source["signature"]:
        return f"{source['request']['corpus']} has changed, or how it is read"
    return ""


def lost_clips(store: Store, listing: Listing, audio: dict[str, str]) -> list[str]:
    """The ids of the store's clips that `listing` no longer has with that audio and transcript."""
    if known := store.source.get("audio"):
        now = Counter((audio[recording.id], recording.text) for recording in listing.recordings)
        return [clip.id for clip in store.clips if not now[known[clip.id], clip.text]]
    # Release 0.1.0 kept no hash of each recording, but the lengths of some tell readings apart.
    from fastspeech_spe.audio import BadAudio, decode

    paths = {(recording.id, recording.text): recording.path for recording in listing.recordings}
    lost = [clip.id for clip in store.clips if (clip.id, clip.text) not in paths]
    for clip in [] if lost else store.clips[:: len(store.clips) // 50 + 1]:
        try:
            samples, rate = decode(paths[clip.id, clip.text])
            lost += [clip.id] * (abs(len(samples) / rate - clip.seconds) > 0.001)
        except BadAudio:
            lost.append(clip.id)
    return lost


def is_prepared(folder: Path) -> bool:
    """Whether `folder` is a prepared corpus and no more: one prepared in place has recordings."""
    if not is_store(folder):
        return False
    request = Request.of(folder)
    return not (request.is_within(folder) if request else holds_corpus(folder))


def holds_corpus(path: Path) -> bool:
    with suppress(UserError):
        return path.exists() and bool(list_corpus(path))
    return any(path.glob("metadata.*"))
