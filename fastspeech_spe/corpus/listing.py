"""What a corpus holds: each recording with its transcript and speaker. No audio is read."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from fastspeech_spe.corpus.columns import Unclear
from fastspeech_spe.corpus.finder import Finder, is_audio, loose, stem
from fastspeech_spe.corpus.layouts import LIBRI, UNNAMED, survey
from fastspeech_spe.corpus.rows import Row, read_rows
from fastspeech_spe.corpus.tables import read_lines
from fastspeech_spe.errors import UserError

LONGEST_TEXT = 2_000  # characters of one transcript
LONGEST_CLIP = 60  # seconds, without the silence at its ends
SPLIT_WORDS = {"train": "train(ing)?", "validation": "val(id|idation)?|dev", "test": "test(ing)?"}
PARTS = "wavs?|audio|clips?|eval|session|chapter|ch|part|batch|day|take|book|disc|cd|set|episode"
NOT_A_SPEAKER = rf"({PARTS}|{'|'.join(SPLIT_WORDS.values())})[\W_\d]*|\d{{4}}-\d\d-\d\d"
LETTER = r"[^\W\d]"
EXPECTED = "A corpus is wavs/a1.wav with 'a1|Its text.' in metadata.csv, or a1.txt beside a1.wav."


@dataclass(frozen=True)
class Recording:
    id: str  # taken from the audio file's name, so it is always safe as a file's name
    path: Path
    text: str
    speaker: str
    place: str  # where the transcript stands, such as "metadata.csv, line 3"
    split: str = ""  # where the list gives one


class Listing:
    """A folder or list file, read. Recordings are sorted by id: the list's order is no matter."""

    def __init__(self, source: Path, columns: str = "") -> None:
        self.source = self.root = Path(os.path.abspath(source))  # noqa: PTH100, to keep links
        self.columns, self._found = columns, dict[Path, Recording]()
        self.skipped: list[dict[str, str]] = []
        self.read_as: dict[str, list[str]] = defaultdict(list)  # the files read in each way
        if source.is_dir():
            self._add_folder()
        elif is_audio(source):
            raise UserError(f"{source} is one recording. Name a folder or a list. {EXPECTED}")
        else:
            self.root = self.source.parents[self.source.parent.name in ("etc", "filelists")]
            self._add_lists([self.source], Finder(self.root), 0)
        if not self._found:
            raise self.nothing_usable()
        self.recordings = sorted(named(self._found), key=lambda recording: recording.id)

    def skip(self, clip_id: str, place: str, reason: str) -> None:
        self.skipped.append({"id": clip_id[:200], "reason": f"{reason} ({place})"})

    def nothing_usable(self) -> UserError:
        lines = "".join(f"\n  {clip['id']}: {clip['reason']}" for clip in self.skipped[:10])
        more = f"\n  and {len(self.skipped) - 10} more" if len(self.skipped) > 10 else ""
        return UserError(f"{self.source} has no usable clip.{lines or ' ' + EXPECTED}{more}")

    def _place(self, path: Path) -> str:
        return printable(os.path.relpath(path, self.root).replace(os.sep, "/"))

    def _add_folder(self) -> None:
        """A folder's lists speak for all below it; without one, each clip has a text file."""
        (lists, sidecars), listed = survey(self.root), set[Path]()
        fewest = 1 + any(sidecars.values())  # one line is a sidecar whose audio is gone
        for home in (home for home in sorted(lists) if listed.isdisjoint(home.parents)):
            finder, kinds = Finder(home), sorted(lists[home].items())
            if any(self._add_lists(p, finder, fewest * (k == UNNAMED)) for (_, k), p in kinds):
                listed.add(home)
        for audio, path in sidecars.items():
            if audio not in self._found and listed.isdisjoint(audio.parents):
                row = defaultdict(str, fault="" if path else "it has no row, and no .txt or .lab")
                try:
                    row["text"] = " ".join(" ".join(read_lines(path) if path else "").split())
                except UserError as error:
                    row["fault"] = str(error).replace(str(path), "the file").rstrip(".")
                self.read_as["a transcript each"] += [self._place(path)] if path else []
                self._add(row, [audio], self._place(path or audio))

    def _add_lists(self, paths: list[Path], finder: Finder, fewest: int) -> bool:
        """Join lists. With `fewest` rows asked for, only files that give recordings texts count."""
        owners: dict[Path, Path] = {}
        for path, place in ((path, self._place(path)) for path in paths):
            try:
                rows, how = read_rows(path, finder.knows, self.columns)
            except Unclear as error:
                raise UserError(f"{path}: {error}") from None
            except UserError as error:
                if not fewest:
                    raise
                self.skip(place, place, str(error).replace(str(path), "the file").rstrip("."))
                continue
            files = {n: finder.find(row["id"], row["speaker"]) for n, row in rows.items()}
            spoken = {f[0] for n, f in files.items() if f and re.search(LETTER, rows[n]["text"])}
            if fewest and not 10 * len(spoken) > len(rows) >= fewest:
                continue
            if others := {owners.setdefault(audio, path) for audio in spoken} - {path}:
                raise UserError(f"The lists {min(others)} and {path} overlap. Name the one to use.")
            self.read_as[how].append(place)
            speaker = parts.groupdict() if (parts := re.fullmatch(LIBRI, path.name)) else {}
            # Rows that name a folder here go first: no other row then takes their recording.
            vague = {n: not finder.folders(row["id"], row["speaker"]) for n, row in rows.items()}
            for n in sorted(rows, key=vague.__getitem__):
                self._add(rows[n] | speaker, files[n], f"{place}, line {n}")
        return bool(owners) or not fewest

    def _add(self, row: Row, files: list[Path], place: str) -> None:
        name = printable(stem(files[0].name if files else row["id"]))
        if row["fault"] or not files:
            fault = row["fault"] or ("its audio file is missing" if name else "the row has no id")
        elif len(files) > 1:
            fault = f"could be {' and '.join(map(self._place, files[:2]))}; write its folder too"
        elif files[0] in self._found:
            fault = f"listed twice; the one at {self._found[files[0]].place} is used"
        elif not 0 < len(text := row["spoken"] or row["text"]) <= LONGEST_TEXT:
            too_long = f"its text is over {LONGEST_TEXT} characters; `segment` cuts long ones"
            fault = too_long if text else "it has no text"
        elif not (split := split_named(row["split"])) and row["split"]:
            fault = f"its split is '{row['split'][:40]}', not train, validation or test"
        else:
            self._found[files[0]] = Recording(name, files[0], text, row["speaker"], place, split)
            return
        self.skip(name, place, fault)


def list_corpus(source: Path, columns: str = "") -> Listing:
    return Listing(source, columns)


def split_named(name: str) -> str:
    """The one split that a name speaks of, as do val and ljs_audio_text_val_filelist."""
    words = re.sub("[^a-z]", " ", loose(name))
    splits = [s for s, w in SPLIT_WORDS.items() if re.search(rf"\b({w})\b", words)]
    return splits[0] if len(splits) == 1 else ""


def printable(name: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", name)  # the bytes of a name that is not UTF-8


def named(found: dict[Path, Recording]) -> list[Recording]:
    """Give each a speaker, from its folder if not from the list, and an id of its own."""
    common = len(Path(os.path.commonpath({path.parent for path in found})).parts)
    clashes = Counter(recording.id.casefold() for recording in found.values())
    taken = {name for name, count in clashes.items() if count == 1}
    recordings, spellings = [], dict[str, str]()
    for path, recording in sorted(found.items()):
        folders, clip_id = [printable(part) for part in path.parent.parts[common:]], recording.id
        if clashes[clip_id.casefold()] > 1:
            clip_id = "_".join([*(f for f in folders if f.lower() not in ("wav", "wavs")), clip_id])
            while clip_id.casefold() in taken:
                clip_id += "_"
            taken.add(clip_id.casefold())
        folder = next((f for f in folders if not re.fullmatch(NOT_A_SPEAKER, f.lower())), "default")
        speaker = recording.speaker or folder
        speaker = spellings.setdefault(loose(speaker).rstrip("."), speaker)  # Ann is ann
        recordings.append(replace(recording, id=clip_id, speaker=speaker))
    return recordings
