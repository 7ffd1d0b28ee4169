"""Which code made a run, so that one made by other code is never mixed with today's."""

import re
from pathlib import Path

from fastspeech_spe.errors import UserError
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.plugins import PLUGINS
from fastspeech_spe.revision import code_digest
from fastspeech_spe.study.results import VERSION, read_record

STAMP = "revision.json"
UNSTAMPED = "unstamped"  # release 0.1.0 wrote no revision


def training_revision(*encodings: str) -> str:
    """Of our code, and of the plugins that `encodings` come from."""
    ours = code_digest("config.py", "encodings", "model", "store", "training", "voice")
    theirs = sorted({PLUGINS[name].digest[:8] for name in encodings if name in PLUGINS})
    return "".join([ours, *theirs])


def scoring_revision(judged: bool) -> str:
    return code_digest("evaluation.py", "metrics", *("audio", "text", "vocoders") * judged)


def revision_of(run: Path) -> str | None:
    """None for a folder in which no run was begun."""
    if not (run / STAMP).exists():
        return UNSTAMPED if (run / "run.json").exists() else None
    revision = str(read_record(run / STAMP, "revision")["revision"])
    if not re.fullmatch("[0-9a-f]+", revision):
        raise UserError(f"{run / STAMP} is damaged.")
    return revision


def stamp(run: Path, revision: str) -> None:
    """Before training, so that a checkpoint is not resumed by other code either."""
    OutputFolder(run).write_json(run / STAMP, {"version": VERSION, "revision": revision})


def kept_as(run: Path, revision: str) -> Path:
    """At the same depth, since a run finds its corpus by a relative path."""
    return run.with_name(f"{run.name}.{revision}")
