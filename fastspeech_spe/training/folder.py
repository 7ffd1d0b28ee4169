"""A run folder: one process at a time, and one model and corpus for good."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from fastspeech_spe.config import MAY_CHANGE, Config
from fastspeech_spe.devices import pick_device
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version, sole_writer, write_bytes, write_json
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.prepare import advise_init, check_trainable, open_corpus
from fastspeech_spe.store import Store
from fastspeech_spe.training import distributed
from fastspeech_spe.training.start import Parent

VERSION = 2
RECORD, CONFIG = "run.json", "config.yaml"
CHECKPOINTS = r"(acoustic|vocoder(-[0-9]+)?)(\.previous)?\.pt"


def run_config(out: Path, config: Config) -> Config | None:
    """The settings of the run that `out` holds, with those changes in `config` that it allows.

    None if no run has begun there.
    """
    if not (record := _begun(out)):
        return None
    stored = Config.stored(record["config"])
    asked = config.asked() if config.preset in ("", record["preset"]) else config.flat()
    old, may_change = stored.flat(), stored.flat(MAY_CHANGE)
    _refuse(out, old, {name: value for name, value in asked.items() if name not in may_change})
    resumed = stored.with_settings(asked | {"train.device": config.train.device})
    return replace(resumed, preset=record["preset"])


def _refuse(out: Path, old: dict[str, Any], new: dict[str, Any]) -> None:
    if changed := [f"{k} was '{old[k]}', and is now '{v}'" for k, v in new.items() if v != old[k]]:
        raise UserError(f"{out} holds another run: {'; '.join(changed)}. Choose another folder.")


@contextmanager
def open_run(
    corpus: str | Path | Store, path: Path, config: Config, parent: Parent | None = None
) -> Iterator[Store]:
    """Hold the folder of `path`, a run's voice or vocoder, and yield its corpus, prepared."""
    out = path.parent
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Name a folder for the run.")
    group = distributed.process_group(pick_device(config.train.device))
    with group, sole_writer(out) if distributed.is_main() else nullcontext():
        if distributed.is_main():
            _claim(corpus, path, config, parent)
        distributed.barrier()
        yield run_store(out)


def _claim(corpus: str | Path | Store, path: Path, config: Config, parent: Parent | None) -> None:
    out, origin = path.parent, {"kind": path.stem, "--init": parent.checksum if parent else ""}
    ours, before = OutputFolder(out), _begun(out)
    if path.exists() and not before:
        raise UserError(
            f"{path} would be overwritten, and there is no checkpoint to resume from. "
            "Choose another folder; --init goes on from a voice."
        )
    expected = None
    if before:
        _refuse(out, before["origin"], origin)
        expected = before["fingerprint"]
    ours.adopt(out / RECORD, [out / CONFIG, path, *_checkpoints(out)])
    ours.reserve(out / RECORD, out / CONFIG, path)
    if not isinstance(corpus, Store):
        lexicons = {parent.voice.info.language: parent.voice.info.lexicon} if parent else {}
        kept = out / before["corpus"] if before else None
        corpus = open_corpus(corpus, out / "corpus", config.data, expected, lexicons, kept)
        if origin["kind"] == "voice" and not parent and not before:
            advise_init(corpus)
    if origin["kind"] == "voice":
        check_trainable(corpus)
    if expected not in (None, corpus.fingerprint):
        raise UserError(f"{out} was trained on another corpus. Choose another folder.")
    place = corpus.folder.resolve()
    if place.is_relative_to(out.resolve().parent):  # so that the two can be moved together
        place = Path(os.path.relpath(place, out.resolve()))
    record = {"corpus": place.as_posix(), "fingerprint": corpus.fingerprint, "origin": origin}
    record |= {"preset": config.preset or _likely_preset(config), "config": config.nested()}
    write_json(out / RECORD, {"version": VERSION, **record})
    write_bytes(out / CONFIG, yaml.safe_dump(config.nested(), sort_keys=False).encode())


def _checkpoints(run: Path) -> list[Path]:
    return [path for path in run.glob("*.pt") if re.fullmatch(CHECKPOINTS, path.name)]


def _begun(run: Path) -> dict[str, Any] | None:
    """A run's record, once it has saved anything."""
    record = _read_record(run) if (run / RECORD).is_file() else None
    return record if _checkpoints(run) else None


def _likely_preset(config: Config) -> str:
    model = config.model
    return "paper" if model.norm == "post" else "base" if model.decoder_attention else "small"


def _read_record(run: Path) -> dict[str, Any]:
    try:
        record = json.loads((run / RECORD).read_bytes())
        if record["version"] == 1:
            record |= {
                "version": VERSION,
                "preset": _likely_preset(Config.stored(record["config"])),
            }
        check_version(run / RECORD, record["version"], VERSION)
        return {key: record[key] for key in ("corpus", "fingerprint", "origin", "preset", "config")}
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{run / RECORD} is damaged, or is not a run's record.") from error


def run_store(run: str | Path) -> Store:
    """The prepared corpus that a run, or the voice file in it, was trained on."""
    run = Path(run).parent if Path(run).is_file() else Path(run)
    if not (run / RECORD).is_file():
        raise UserError(f"{run} is not a run folder. Name the corpus with --corpus.")
    record = _read_record(run)
    folder = (run / record["corpus"]).resolve()
    if not folder.is_dir() or (store := Store(folder)).fingerprint != record["fingerprint"]:
        raise UserError(
            f"The run's prepared corpus, {folder}, is gone or has changed. Name one with --corpus."
        )
    return store
