"""What a comparison compares: named sets of settings that differ from one shared config."""

import re
from collections.abc import Mapping
from typing import Any

from fastspeech_spe.config import SHARED, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.plugins import encoding_names, require_encoding

Overrides = Mapping[str, Any]
NAME = re.compile(r"[a-z0-9]([a-z0-9_.+-]{0,38}[a-z0-9_+-])?", re.IGNORECASE)  # fits a folder
ONE_VOCODER = {"vocoder.adapt": 0, "vocoder.postfilter": False}  # no arm gets its own


def arm_configs(arms: Mapping[str, Overrides], config: Config) -> dict[str, Config]:
    """Each arm's settings. An arm that is named after an encoding has that encoding."""
    if len(arms) < 2:
        raise UserError("A comparison needs two arms or more: see --encodings and --arm.")
    if len({name.lower() for name in arms}) < len(arms):
        raise UserError("Arms' names must differ by more than their case.")
    config, configs = config.with_settings(ONE_VOCODER), {}
    for name, overrides in arms.items():
        try:
            configs[name] = _arm(name, overrides, config)
        except UserError as error:
            raise UserError(f"Arm '{name}': {error}") from None
    return configs


def _arm(name: str, overrides: Overrides, config: Config) -> Config:
    if not NAME.fullmatch(name):
        raise UserError("A name is up to 40 letters, digits and _ . + -, from a letter or digit.")
    named = {"encoding": name} if name in encoding_names() or not overrides else {}
    arm = config.with_settings({**named, **overrides})
    require_encoding(arm.encoding)
    if shared := [key for key in differing(arm, config) if key in config.flat(SHARED)]:
        raise UserError(f"All arms share '{shared[-1]}'. Change it for all of them, with --set.")
    return arm


def differing(first: Config, second: Config) -> list[str]:
    other = second.flat()
    return [key for key, value in first.flat().items() if value != other[key]]


def roles(names: list[str], baseline: str | None, candidate: str | None) -> tuple[str, str]:
    """The two arms of the headline: `none` and `spe` if they are there, or else the first ones."""
    for name in (baseline, candidate):
        if name is not None and name not in names:
            raise UserError(f"There is no arm '{name}'. The arms are: {', '.join(names)}.")
    if baseline and baseline == candidate:
        raise UserError("The baseline and the candidate must be two different arms.")
    preferred = ["none", *sorted(names, key=lambda name: name == "spe")]
    baseline = baseline or next(n for n in preferred if n in names and n != candidate)
    return baseline, candidate or next(n for n in ["spe", *names] if n in names and n != baseline)
