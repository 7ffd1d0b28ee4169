"""The user's own splits: a folder with lists of ids."""

import re
from pathlib import Path

from fastspeech_spe.corpus.finder import is_audio, loose, stem, written
from fastspeech_spe.corpus.listing import Listing, split_named
from fastspeech_spe.corpus.tables import read_lines
from fastspeech_spe.errors import UserError

SUFFIXES = ("", ".txt", ".csv", ".tsv", ".list", ".lst")


def split_lists(folder: Path) -> dict[Path, str]:
    paths = [p for p in sorted(folder.glob("[!.]*")) if p.suffix.lower() in SUFFIXES]
    return {p: split for p in paths if p.is_file() and (split := split_named(p.stem))}


def read_splits(folder: Path, listing: Listing) -> dict[str, str]:
    """The split of each listed id. Given a training list, unlisted clips leave `listing`."""
    known = {loose(recording.id): recording.id for recording in listing.recordings}
    skipped, splits = {loose(clip["id"]) for clip in listing.skipped}, dict[str, str]()
    for path, split in split_lists(folder).items():
        lines, found = read_lines(path), False
        for number, line in enumerate(lines, 1):
            place, cells = f"{path.name}, line {number}", re.split(r"[|\t;,]", line)
            names = [line, cells[0], *line.split()[:1], *(c for c in cells if is_audio(Path(c)))]
            # ann/a1.wav is the id ann_a1 where other speakers have an a1 too.
            keys = [loose(p + stem(n)) for n in names for p in (f"{written(n).parent.name}_", "")]
            if clip_id := next((known[key] for key in keys if key in known), None):
                found = True
                if splits.setdefault(clip_id, split) != split:
                    raise UserError(f"{place}: {clip_id} is also in the {splits[clip_id]} list.")
            elif stem(names[1]) and skipped.isdisjoint(keys) and (found or number > 1):
                listing.skip(stem(names[1]), place, "not in the corpus")
        if not found and any(map(str.strip, lines)):
            raise UserError(f"{path} names no clip of the corpus. Write one id a line.")
    if not splits:
        raise UserError(f"{folder} needs train.txt, validation.txt or test.txt: one id a line.")
    if "train" in splits.values():
        for recording in (r for r in listing.recordings if r.id not in splits):
            listing.skip(recording.id, recording.place, "it is in none of the lists of --splits")
        listing.recordings = [r for r in listing.recordings if r.id in splits]
    return splits
