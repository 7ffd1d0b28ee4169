"""Which files are scored against which, and what they say."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fastspeech_spe.audio import AUDIO_SUFFIXES
from fastspeech_spe.errors import UserError


def is_mel(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def pair_files(reference: Path, others: Sequence[Path]) -> tuple[dict[str, list[Path]], list[str]]:
    """By name, each utterance's reference and other files; and the names that some folder lacks."""
    for path in (reference, *others):
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
        if path.is_dir() != reference.is_dir():
            raise UserError(f"Give two files or two folders, not {reference} and {path}.")
    if not reference.is_dir():
        return {(others[0] if len(others) == 1 else reference).stem: [reference, *others]}, []
    folders = [_by_name(path) for path in (reference, *others)]
    names = set(folders[0])
    for other, files in zip(others, folders[1:], strict=True):
        if not names & files.keys():
            raise UserError(
                f"No file in {other} has a name that {reference} and any other folder have: the "
                f"first names are '{min(files)}' and '{min(names)}'. Files are paired by name, "
                "without the suffix."
            )
        names &= files.keys()
    for twins in (folder[name] for name in sorted(names) for folder in folders):
        if len(twins) > 1:
            raise UserError(f"Both {twins[0]} and {twins[1]} could be meant. Move one away.")
    paired = {name: [folder[name][0] for folder in folders] for name in sorted(names)}
    return paired, sorted(set().union(*folders) - names)


def _by_name(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (".npy", *AUDIO_SUFFIXES) and not path.name.startswith("."):
            found[path.stem].append(path)
    if not found and (folder / "wavs").is_dir():  # a corpus
        return _by_name(folder / "wavs")
    if not found:
        raise UserError(f"{folder} has no audio or .npy files.")
    return found


def transcripts(references: dict[str, Path], columns: str = "") -> dict[str, str]:
    """Each reference's text, from the corpus that it lies in."""
    from fastspeech_spe.corpus.listing import list_corpus

    folder = next(iter(references.values())).absolute().parent
    corpus = folder.parent if folder.name == "wavs" else folder
    advice = "For --wer, the reference must be a corpus, or have ID.txt beside each recording."
    try:
        texts = {found.path.stem: found.text for found in list_corpus(corpus, columns).recordings}
    except UserError as error:
        raise UserError(f"{error} {advice}") from None
    for path in references.values():
        if path.stem not in texts:
            raise UserError(f"{corpus} has no transcript for {path.name}. {advice}")
    return {name: texts[path.stem] for name, path in references.items()}
