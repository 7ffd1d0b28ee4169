"""The sentences that `--sentences` names."""

from pathlib import Path

from fastspeech_spe.files import bundled, read_text

LISTS = {"reported": "everyday.txt", "tuning": "tuning.txt"}


def read_sentences(name):
    """The file of one of LISTS, or any other, and its lines that are not blank."""
    path = bundled(f"data/sentences/{LISTS[name]}") if name in LISTS else Path(name)
    return path, [line for line in read_text(path).splitlines() if line.strip()]
