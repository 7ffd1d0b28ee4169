"""Where a folder keeps its transcripts: in lists, or in a file for each recording."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from fastspeech_spe.corpus.finder import MICROPHONE, audio_files, is_audio, loose, stem, walk

LIBRI = r"(?P<speaker>[^-_]+)[-_].+\.trans\.(txt|tsv)"
LISTS = (  # of a folder's lists, the first kind is used; those of the last must prove to be lists
    *(rf"metadata\.{suffix}" for suffix in ("csv", "tsv", "txt", "jsonl")),  # LJSpeech and its kin
    *(r"txt\.done\.data", r"validated\.tsv", r"wav\.scp", LIBRI),  # ARCTIC, Common Voice, Kaldi
    r"(?!readme|licen[cs]e|copying|notes|corpus\.json|eval_sentences|(speakers?|books|chapters)\.t)"
    r".*\.(csv|tsv|txt|psv|list|jsonl?|xlsx|ods)",  # VITS, StyleTTS2, Coqui
)
UNNAMED = len(LISTS) - 1
LIST_FOLDER = re.compile("(?i)list|data|manifest|transcri|^etc$")  # speaks for those beside it
SIDECAR = re.compile(r"(.+?)(\.normalized|\.original)?\.(txt|lab)", re.IGNORECASE)


def survey(
    root: Path, files: list[Path] | None = None
) -> tuple[dict[Path, dict[tuple, list[Path]]], dict[Path, Path | None]]:
    """Lists, by the nearest folder over audio and then by depth and kind; each clip's sidecar."""

    def places(folder: Path) -> list:
        """Folders are parallel if they share one of these: txt/ann and wav/ann share (ann,)."""
        parts = folder.relative_to(root).parts
        return [parts, *(parts[:i] + parts[i + 1 :] for i in range(len(parts)))]

    if files is None:
        files = [path for paths in walk(root).values() for path in paths]
    audio = audio_files(files)
    stems, beside = Counter(loose(path.stem) for path in audio), {path.parent for path in audio}
    homes = {root, *beside, *(parent for folder in beside for parent in folder.parents)}
    lists, texts, clips = defaultdict[Path, dict](dict), defaultdict(list), dict[tuple, Path]()
    for path in (path for path in files if not is_audio(path)):
        if (name := SIDECAR.fullmatch(path.name)) and (key := loose(stem(name[1]))) in stems:
            apart = places(path.parent) + ["anywhere"] * (stems[key] == 1)
            for place in [path.parent] if path.parent in beside else apart:
                texts[key, place].append(path)
        elif kinds := [i for i, form in enumerate(LISTS) if re.fullmatch(form, path.name.lower())]:
            is_theirs = kinds[0] < UNNAMED or LIST_FOLDER.search(path.parent.name)
            home = next(parent for parent in path.parents if parent in homes or not is_theirs)
            depth = len(path.parts) - len(home.parts) - (path.parent.name == "etc")
            lists[home].setdefault((depth, kinds[0]), []).append(path)
    for path in audio:
        key, twin = loose(path.stem), (path.parent, MICROPHONE.sub("", path.stem))
        near = (texts.get((key, p), []) for p in (path.parent, *places(path.parent), "anywhere"))
        found = next((paths for paths in near if len({text.parent for text in paths}) == 1), [])
        found.sort(key=lambda t: (t.name.startswith(path.stem), ".normalized" in t.name, t.suffix))
        clips.setdefault((twin, found[-1] if found else None), path)
    return lists, {path: text for (_, text), path in clips.items()}
