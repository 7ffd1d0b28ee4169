"""The command line that repeats a comparison. It names files without their folders."""

import shlex
from collections.abc import Mapping
from typing import Any

from fastspeech_spe.config import PRESETS, Config, load_config
from fastspeech_spe.plugins import PLUGINS
from fastspeech_spe.study.arms import ONE_VOCODER, differing
from fastspeech_spe.study.results import without_folders

NOT_SET = {"encoding", "train.steps", "train.minutes", "train.epochs", "train.device"}


def compare_command(
    corpus: str, config: Config, arms: Mapping[str, Config], flags: Mapping[str, Any]
) -> str:
    """`config` is what the arms differ from. A flag whose value is false is left out."""
    changes = {name: _changes(config, load_config(name)) for name in PRESETS}
    preset = min(changes, key=lambda name: len(changes[name]))
    words = ["fastspeech-spe", "compare", "./" * corpus.startswith("-") + corpus]
    words += ["--out", "study", "--config", preset]
    plugins = [PLUGINS[arm.encoding] for arm in arms.values() if arm.encoding in PLUGINS]
    words += dict.fromkeys(f"--plugin={one.name}" for one in plugins if not one.installed)
    for change in changes[preset]:
        words += ["--set", change]
    shared = config.with_settings(ONE_VOCODER)
    own = {name: _changes(arm, shared) for name, arm in arms.items()}
    plain = [name for name, arm in arms.items() if name == arm.encoding and not own[name]]
    words += ["--encodings", ",".join(plain)]
    for name in (name for name in arms if name not in plain):
        words += ["--arm", ",".join([f"{name}:encoding={arms[name].encoding}", *own[name]])]
    for flag, value in flags.items():
        words += [f"--{flag}"] * bool(value) + [str(value)] * (bool(value) and value is not True)
    return shlex.join(words)


def _changes(config: Config, start: Config) -> list[str]:
    values = without_folders(config.flat())
    return [f"{key}={values[key]}" for key in differing(config, start) if key not in NOT_SET]
