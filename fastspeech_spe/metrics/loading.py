"""Loading other people's models as judges."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fastspeech_spe.errors import UserError


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot load the model {name}, which is downloaded on first use: {error}"
        ) from error


@contextmanager
def standing_in_for(module: str) -> Iterator[None]:
    """Wrap the import of a package that imports `module`, but does not need it for our calls."""
    from unittest.mock import MagicMock

    stand_in = MagicMock()
    sys.modules.setdefault(module, stand_in)
    try:
        yield
    finally:
        if sys.modules[module] is stand_in:
            del sys.modules[module]
