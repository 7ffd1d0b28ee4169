"""What a corpus holds: each recording with its transcript and speaker. No audio is read."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from fastspeech_spe.audio import AUDIO_SUFFIXES
from fastspeech_spe.corpus.finder import Finder, is_audio, is_generic, loose, stem, walk
from fastspeech_spe.corpus.lists import Row, read_lines, read_list
from fastspeech_spe.errors import UserError
from fastspeech_spe.store.reader import INDEX

LONGEST_TEXT = 2_000  # characters of one transcript
ONLY_SPEAKER = "default"
USUAL_LISTS = ("metadata.csv", "metadata.tsv", "metadata.txt", "metadata.jsonl", "txt.done.data")
LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".list", ".jsonl", ".json", ".xlsx", ".ods")
SIDECAR = re.compile(r"(.+?)(\.normalized)?\.(txt|lab)", re.IGNORECASE)
LAYOUTS = (
    "A corpus has a list such as metadata.csv, with lines like 'a1|Its text.', and wavs/a1.wav; "
    "or a1.txt beside each a1.wav."
)


@dataclass(frozen=True)
class Recording:
    id: str  # taken from the audio file's name, so it is always safe as a file's name
    path: Path
    text: str
    speaker: str
    place: str  # where the transcript stands, such as "metadata.csv, line 3"


@dataclass
class Listing:
    recordings: list[Recording] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)

    def skip(self, clip_id: str, place: str, reason: str) -> None:
        self.skipped.append({"id": clip_id[:200], "reason": f"{reason} ({place})"})

    def nothing_usable(self, source: Path) -> UserError:
        lines = [f"\n  {clip['id']}: {clip['reason']}" for clip in self.skipped[:10]]
        more = f"\n  and {len(self.skipped) - 10} more" if len(self.skipped) > 10 else ""
        return UserError(f"{source} has no usable clip.{''.join(lines) or ' ' + LAYOUTS}{more}")


def list_corpus(source: Path) -> Listing:
    """Read a folder or a list file. Recordings are sorted by id: the list's order is no matter."""
    source = Path(os.path.abspath(source))  # noqa: PTH100, as `resolve` would follow a linked list
    if source.is_file() and is_audio(source):
        raise UserError(f"{source} is one recording. Name the corpus's folder or list. {LAYOUTS}")
    root = source if source.is_dir() else source.parent
    if source.is_file() and root.name == "etc":  # Festival's layout
        root = root.parent
    gatherer = _Gatherer(root)
    if source.is_dir():
        gatherer.add_folders()
    else:
        gatherer.add_list(source, Finder(root))
    listing = gatherer.listing
    if not listing.recordings:
        raise listing.nothing_usable(source)
    listing.recordings = sorted(_named(listing.recordings), key=lambda recording: recording.id)
    return listing


class _Gatherer:
    def __init__(self, root: Path) -> None:
        self.root, self.listing = root, Listing()
        self._places: dict[Path, str] = {}  # of the recordings so far

    def _place(self, path: Path) -> str:
        return _printable(path.relative_to(self.root).as_posix())

    def add_folders(self) -> None:
        """A folder's lists speak for all below it; without one, each clip has a text file."""
        files = walk(self.root)
        audio = {folder: list(filter(is_audio, paths)) for folder, paths in files.items()}
        stems = {loose(path.stem) for paths in audio.values() for path in paths}
        sidecars: dict[str, list[Path]] = defaultdict(list)
        for path in (path for paths in files.values() for path in paths):
            if (name := SIDECAR.fullmatch(path.name)) and loose(stem(name[1])) in stems:
                sidecars[loose(stem(name[1]))].append(path)
        taken, listed = {path for paths in sidecars.values() for path in paths}, set[Path]()
        for folder, paths in files.items():
            if listed.intersection(folder.parents):
                continue
            paths = paths + files.get(folder / "etc", [])
            usual = [path for name in USUAL_LISTS for path in paths if path.name.lower() == name]
            others = [p for p in paths if stems and p not in taken and _may_be_list(p)]
            if usual:
                self.add_list(usual[0], Finder(folder))
            if usual or (others and self._add_other_lists(folder, others)):
                listed.add(folder)
                continue
            worst_first = sorted(
                audio[folder], key=lambda p: -AUDIO_SUFFIXES.index(p.suffix.lower())
            )
            for path in sorted({path.stem: path for path in worst_first}.values()):
                # Beside the audio, or in a tree of its own: txt/p1/a1.txt for wav/p1/a1.wav.
                texts = sidecars[loose(path.stem)]
                apart = [text for text in texts if not audio[text.parent]]
                akin = [
                    t
                    for t in apart
                    if folder.name == t.parent.name or folder.parent == t.parents[1]
                ]
                beside = [text for text in texts if text.parent == folder]
                self._add_with_sidecar(path, beside or akin or apart[: len(texts) == 1])

    def _add_other_lists(self, folder: Path, paths: list[Path]) -> bool:
        """Add the files that give texts to recordings, such as train.txt and val.txt."""
        finder, lists = Finder(folder), {}
        for path in paths:
            try:
                rows = read_list(path, finder.is_recording)
            except UserError as error:
                if path.suffix.lower() != ".json":
                    self._skip_unreadable(_printable(path.name), path, error)
                continue
            spoken = [row for row in rows if re.search(r"[^\W\d]", row.text)]
            found = {file for row in spoken for file in finder.find(row.name, row.speaker)[:1]}
            if 10 * len(found) > len(rows):
                lists[path] = found
        if sum(map(len, lists.values())) > len(set().union(*lists.values())):
            names = ", ".join(path.name for path in lists)
            raise UserError(f"{folder} has lists that overlap: {names}. Name the one to use.")
        for path in lists:
            self.add_list(path, finder)
        return bool(lists)

    def add_list(self, path: Path, finder: Finder) -> None:
        for row in read_list(path, finder.is_recording):
            place = f"{self._place(path)}, line {row.line}"
            found = finder.find(row.name, row.speaker)
            if len(found) == 1:
                self._add(found[0], row, place)
            elif found:
                where = " and ".join(map(self._place, found[:2]))
                self.listing.skip(stem(row.name), place, f"could be {where}; write its folder too")
            else:
                reason = "its audio file is missing" if row.name else "the row has no id"
                self.listing.skip(stem(row.name), place, reason)

    def _add_with_sidecar(self, audio: Path, texts: list[Path]) -> None:
        clip_id = _printable(stem(audio.name))
        if not texts:
            reason = "no list names it, and no .txt or .lab lies beside it"
            self.listing.skip(clip_id, self._place(audio), reason)
            return
        # a1.normalized.txt, then a1.txt, then a1.lab
        path = max(texts, key=lambda t: (t.name.startswith(audio.stem), len(t.name), t.suffix))
        try:
            text = " ".join(" ".join(read_lines(path)).split())
        except UserError as error:
            self._skip_unreadable(clip_id, path, error)
        else:
            self._add(audio, Row(0, audio.name, text), self._place(path))

    def _skip_unreadable(self, clip_id: str, path: Path, error: UserError) -> None:
        reason = str(error).replace(str(path), "the file").rstrip(".")
        self.listing.skip(clip_id, self._place(path), reason)

    def _add(self, audio: Path, row: Row, place: str) -> None:
        clip_id = stem(audio.name)
        if (shown := _printable(clip_id)) != clip_id:
            self.listing.skip(shown, place, "its file's name is not UTF-8; rename it")
        elif audio in self._places:
            self.listing.skip(
                clip_id, place, f"listed twice; the one at {self._places[audio]} is used"
            )
        elif not row.text:
            self.listing.skip(clip_id, place, "it has no text")
        elif len(row.text) > LONGEST_TEXT:
            self.listing.skip(
                clip_id, place, f"its text is over {LONGEST_TEXT} characters, the limit"
            )
        else:
            self._places[audio] = place
            self.listing.recordings.append(Recording(clip_id, audio, row.text, row.speaker, place))


def _may_be_list(path: Path) -> bool:
    notice = re.match("readme|licen[cs]e|copying|notes", path.name.lower())
    return path.suffix.lower() in LIST_SUFFIXES and not notice and path.name != INDEX


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _named(recordings: list[Recording]) -> list[Recording]:
    """Give each a speaker, from its folder if not from the list, and an id of its own."""
    common = len(Path(os.path.commonpath({r.path.parent for r in recordings})).parts)
    by_column = any(recording.speaker for recording in recordings)
    clashes = Counter(recording.id.casefold() for recording in recordings)
    taken = {name for name, count in clashes.items() if count == 1}
    named, spellings = [], dict[str, str]()
    for recording in sorted(recordings, key=lambda recording: recording.path):
        folders = [_printable(part) for part in recording.path.parent.parts[common:]]
        folder = next((part for part in folders if not is_generic(part)), "")
        clip_id = recording.id
        if clashes[clip_id.casefold()] > 1:
            clip_id = "_".join([*(f for f in folders if f.lower() not in ("wav", "wavs")), clip_id])
            while clip_id.casefold() in taken:
                clip_id += "_"
            taken.add(clip_id.casefold())
        speaker = (recording.speaker if by_column else folder) or ONLY_SPEAKER
        speaker = spellings.setdefault(loose(speaker).rstrip("."), speaker)  # Ann is ann
        named.append(replace(recording, id=clip_id, speaker=speaker))
    return named
