"""The user's own splits: a folder with lists of ids."""

import re
from pathlib import Path

from fastspeech_spe.corpus.finder import loose, stem, written_path
from fastspeech_spe.corpus.listing import Listing
from fastspeech_spe.corpus.lists import read_lines
from fastspeech_spe.errors import UserError

# A word of the file's name, as in val.txt or ljs_audio_text_val_filelist.txt.
NAMES = dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
NAMES |= {"train": "train", "training": "train", "test": "test", "testing": "test"}


def read_splits(folder: Path, listing: Listing) -> dict[str, str]:
    """The split of each listed id. Given a training list, unlisted clips leave `listing`."""
    known = {loose(recording.id): recording.id for recording in listing.recordings}
    skipped = {loose(clip["id"]) for clip in listing.skipped}
    splits: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        named = {NAMES[word] for word in re.findall("[a-z]+", path.stem.lower()) if word in NAMES}
        is_list = path.suffix.lower() in ("", ".txt", ".csv", ".tsv", ".list", ".lst")
        if len(named) != 1 or not is_list or not path.is_file() or path.name.startswith("."):
            continue
        split, lines, found = named.pop(), read_lines(path), False
        for number, line in enumerate(lines, 1):
            names = [line, re.split(r"[|\t;,]", line)[0], *line.split()[:1]]
            keys = [loose(key) for name in names for key in _spellings(name)]
            if clip_id := next((known[key] for key in keys if key in known), None):
                found = True
                if splits.setdefault(clip_id, split) != split:
                    raise UserError(
                        f"{path}, line {number}: {clip_id} is also in the {splits[clip_id]} list."
                    )
            elif stem(names[1]) and not skipped.intersection(keys) and (found or number > 1):
                listing.skip(stem(names[1]), f"{path.name}, line {number}", "not in the corpus")
        if not found and any(map(str.strip, lines)):
            raise UserError(f"{path} names no clip of the corpus. Write one id a line.")
    if not splits:
        raise UserError(
            f"{folder} needs train.txt, validation.txt or test.txt, with one id a line."
        )
    if "train" in splits.values():
        for recording in listing.recordings:
            if recording.id not in splits:
                listing.skip(
                    recording.id, recording.place, "it is in none of the lists of --splits"
                )
        listing.recordings = [r for r in listing.recordings if r.id in splits]
    return splits


def _spellings(name: str) -> tuple[str, str]:
    """`ann/a1.wav` is the id `ann_a1` where other speakers have an a1 too."""
    return f"{written_path(name).parent.name}_{stem(name)}", stem(name)
