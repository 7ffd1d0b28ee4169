"""The one step count that all runs of a comparison share, chosen once for its folder."""

import timeit
from collections.abc import Collection
from pathlib import Path

import torch

from fastspeech_spe.config import Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import write_json
from fastspeech_spe.progress import note
from fastspeech_spe.store import Store
from fastspeech_spe.study.results import VERSION, read_record
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.loop import speed
from fastspeech_spe.training.start import starting_point

PLAN = "study.json"
SCORING = 4  # setting a run up and scoring it take about as long as so many validations


def read_plan(out: Path) -> dict:
    """The folder's corpus, the length that was asked for and the steps chosen; empty if new."""
    return read_record(out / PLAN, "corpus", "asked", "steps") if (out / PLAN).exists() else {}


def shared_steps(
    out: Path,
    store: Store,
    arms: Collection[Config],
    seeds: int,
    minutes: float | None,
    most: int | None,
) -> int:
    """`minutes` is for all runs together; without it, each run is as long as its config says."""
    config = next(iter(arms))
    train, plan = config.train, read_plan(out)
    if minutes:
        asked = f"--minutes {minutes:g}"
    elif train.steps:
        asked = f"--steps {train.steps}"
    else:
        asked = f"{train.minutes:g} minutes a run" if train.minutes else f"{train.epochs:g} epochs"
    if plan and plan["corpus"] != store.fingerprint:
        raise UserError(f"{out} holds a comparison on another corpus. Choose another folder.")
    if plan and asked not in (plan["asked"], f"--steps {plan['steps']}"):
        raise UserError(
            f"{out} holds runs of {plan['steps']} steps, from {plan['asked']}, and not {asked}. "
            f"Add to them with --steps {plan['steps']}, or choose another folder."
        )
    if plan:
        return plan["steps"]
    if minutes or (train.minutes and not train.steps):
        steps = _fitting(store, arms, seeds, minutes or train.minutes * len(arms) * seeds)
        steps = min(steps, most or steps)
    else:
        steps = train.steps or Length.of(train, _task(store, config).steps_per_epoch).steps
    plan = {"version": VERSION, "corpus": store.fingerprint, "asked": asked, "steps": steps}
    write_json(out / PLAN, plan)
    return steps


def _task(store: Store, config: Config) -> AcousticTask:
    return AcousticTask(store, starting_point(store, config))


def _fitting(store: Store, arms: Collection[Config], seeds: int, minutes: float) -> int:
    """Time a few steps of each arm, and leave room for that, for validating and for scoring."""
    runs, seconds, config = len(arms) * seeds, 60 * minutes, next(iter(arms))
    probe, task = min(3, 0.02 * seconds / len(arms)), _task(store, config)
    task.module.eval()
    with torch.no_grad():
        validation = min(timeit.repeat(task.validate, repeat=2, number=1))
    other = len(arms) * probe + runs * validation * (config.train.validations + SCORING)
    left = max(seconds - other, seconds / 4)
    if left > seconds - other:
        note(
            f"Validating and scoring {runs} runs leaves too little of {minutes:g} minutes, so this "
            f"will take about {(left + other) / 60:.1f}. A lower train.validations saves time."
        )

    def steps_at_the_speed_of(length: Length) -> Length:
        step_of_all = seeds * sum(1 / speed(_task(store, arm), length, probe)[0] for arm in arms)
        return Length(max(1, int(left / step_of_all)))

    found = steps_at_the_speed_of(Length(1))
    if Hardware.choose(config.train, found) != Hardware.choose(config.train, Length(1)):
        return max(found.steps, steps_at_the_speed_of(found).steps)  # so long that it is compiled
    return found.steps
