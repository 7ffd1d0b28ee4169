"""Recordings that are not yet a corpus: long ones, or ones with no text. Only headers are read."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from fastspeech_spe.audio.io import AUDIO_SUFFIXES, stated_seconds
from fastspeech_spe.corpus.finder import audio_files, is_audio, loose, stem, walk
from fastspeech_spe.corpus.layouts import LISTS, UNNAMED, survey
from fastspeech_spe.corpus.listing import LONGEST_CLIP, Recording, named, printable
from fastspeech_spe.corpus.tables import sample
from fastspeech_spe.errors import UserError

SEGMENTS = "segments"  # in a prepared folder, the corpus that was cut for it
RECORD, WORK = "segments.json", ".segmenting"  # either marks a folder that `segment` wrote
TEXTS = (".txt", ".lab", ".md", ".markdown", ".epub", ".srt", ".vtt")  # in order of preference
DOCUMENTS = (".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf")
NOT_READ = re.compile(r"(?i)readme|licen[cs]e|copying|notes")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # its place in the folder that was named
    id: str  # safe as a file's name, and no other's
    speaker: str
    text: Path | None
    seconds: float  # as its header states


def _files(source: Path) -> list[Path]:
    """Those below a folder or beside a file, but for what was made from them."""
    if not source.is_dir():
        return [source, *(p for p in sorted(source.parent.glob("[!.]*")) if not is_audio(p))]
    found = walk(source)
    ours = {f for f in found if f != source and ((f / RECORD).is_file() or (f / WORK).is_dir())}
    kept = (paths for folder, paths in found.items() if ours.isdisjoint([folder, *folder.parents]))
    return [path for paths in kept for path in paths if path.name != "run.json"]


def needs_segmenting(source: Path) -> bool:
    """Whether long recordings, or none with a text, are what `source` mostly holds."""
    folder = source.absolute() if source.is_dir() else source.absolute().parent
    in_corpus = folder.name == "wavs" and (folder.parent / "metadata.csv").exists()
    if in_corpus or not source.is_dir():
        return is_audio(source) and not in_corpus
    if (folder / "metadata.csv").exists():
        return False
    lists, sidecars = survey(source, _files(source))
    if not sidecars or any(kind < UNNAMED for kinds in lists.values() for _, kind in kinds):
        return False
    longest = LONGEST_CLIP if len(sidecars) > 2 else LONGEST_CLIP / 3  # else it is no corpus
    paths = sample(sorted(sidecars))
    short = [path for path in paths if stated_seconds(path) <= longest]
    return len(paths) - len(short) >= sum(bool(lists or sidecars[path]) for path in short)


def find_sources(source: Path) -> tuple[list[Source], list[Path]]:
    """The recordings, and the texts and lists that belong to none of them."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Name a recording, or a folder of them.")
    files, root = _files(source), source if source.is_dir() else source.parent
    audio: dict[tuple[Path, str], Path] = {}
    for path in audio_files(files):
        audio.setdefault((path.parent, loose(path.stem)), path)  # one format of each
    if not audio:
        raise UserError(f"{source} holds no recording. These are read: {' '.join(AUDIO_SUFFIXES)}")
    texts = _texts(audio, files, share=source.is_dir())
    ids = {p: re.sub(r"\W+", "_", printable(p.stem)).strip("_")[:50] or "a" for p in audio.values()}
    sources = []
    for own in named({path: Recording(name, path, "", "", "") for path, name in ids.items()}):
        name, safe = printable(own.path.relative_to(root).as_posix()), re.sub(r"\W", "_", own.id)
        seconds = stated_seconds(own.path)
        sources.append(Source(own.path, name, safe, own.speaker, texts.get(own.path), seconds))
    used = {path.with_suffix("") for path in texts.values()}
    spare = [p for p in files if _is_text(p) or re.fullmatch(LISTS[UNNAMED], p.name.lower())]
    return sources, [path for path in spare if path.with_suffix("") not in used and source.is_dir()]


def _is_text(path: Path) -> bool:
    return path.suffix.lower() in TEXTS and not NOT_READ.match(path.name)


def _texts(audio: dict[tuple[Path, str], Path], files: list[Path], share: bool) -> dict[Path, Path]:
    """Each recording's text: named like it, or else the only one in a folder of chapters."""
    by_name, order, homes = defaultdict(list), (*TEXTS, *DOCUMENTS), {home for home, _ in audio}
    written = [path for path in files if path.suffix.lower() in order]
    for path in sorted(written, key=lambda path: order.index(path.suffix.lower())):
        for name in {stem(path.stem), re.sub(r"\.[a-z]{2}(-\w+)?$", "", path.stem)}:  # talk.en.vtt
            by_name[path.parent if path.parent in homes else None, loose(name)].append(path)
    texts = {}
    for (home, name), path in audio.items():
        apart = by_name[None, name]
        apart = [p for p in apart if p.parent.name == home.name] or apart * (len(apart) == 1)
        if found := by_name[home, name] or apart:
            if found[0].suffix.lower() in DOCUMENTS:
                raise UserError(f"{found[0]} is not plain text. Save it as .txt, in UTF-8.")
            texts[path] = found[0]
    for home in homes - {path.parent for path in texts} if share else ():
        if len(book := [path for path in written if path.parent == home and _is_text(path)]) == 1:
            texts |= {path: book[0] for path in audio.values() if path.parent == home}
    return texts
