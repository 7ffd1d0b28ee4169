"""The one error type that users see, and what they are told to install."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

# The packages that `pip install .` brings and `pip install ./speak` does not, as they are imported.
FULL_INSTALL = (
    *("av", "filelock", "jinja2", "librosa", "matplotlib", "numba", "praatio", "rich", "scipy"),
    *("skimage", "tensorboard", "threadpoolctl", "torch", "yaml"),
)
INSTALL_ALL = "In a clone of the project, run: pip install ."


class UserError(Exception):
    """Something the user can mend. The message names the file or setting, and the mend."""


def is_installed(package: str) -> bool:
    """Without importing it."""
    return find_spec(package) is not None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional feature."""
    try:
        yield
    except ImportError as error:
        light = extra == "espeak" and not is_installed("torch")  # it need not bring torch
        raise UserError(
            f"This needs the '{extra}' extra ({error}). "
            f'In a clone of the project, run: pip install "{"./speak" if light else "."}[{extra}]"'
        ) from error


@contextmanager
def needs_full_install() -> Iterator[None]:
    """Wrap work that the install for speaking alone may not be able to do."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (package := (error.name or "").partition(".")[0]) not in FULL_INSTALL:
            raise
        raise UserError(
            f"This needs the full install, with torch ('{package}' is missing). Without it, only "
            f"the bundled voice and .onnx voices speak. {INSTALL_ALL}"
        ) from error
