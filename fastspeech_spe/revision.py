"""Which code made a stored result. The package's version cannot tell: researchers edit a clone."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest(*parts: str) -> str:
    """A hash of the source of some of our folders or modules, such as "text" or "tokens.py"."""
    return source_digest(*(Path(__file__).parent / name for name in parts))


def source_digest(*parts: Path) -> str:
    digest = hashlib.sha256()
    for part in parts:
        for path in sorted(part.rglob("*.py")) if part.is_dir() else [part]:
            digest.update(path.read_text(encoding="utf-8").encode())  # whatever its line ends
    return digest.hexdigest()[:16]
