"""`compare`: trains arms × seeds alike, scores them, and writes the results and the report."""

import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastspeech_spe import __version__
from fastspeech_spe.config import MEL, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.evaluation import HELD_OUT
from fastspeech_spe.files import sole_writer, write_json
from fastspeech_spe.metrics import Judges
from fastspeech_spe.prepare import open_corpus
from fastspeech_spe.progress import note, progress_bar
from fastspeech_spe.store import Store
from fastspeech_spe.study.arms import Overrides, arm_configs, roles
from fastspeech_spe.study.examples import example_clips, pack_take
from fastspeech_spe.study.length import read_plan, shared_steps
from fastspeech_spe.study.report import write_report
from fastspeech_spe.study.results import REPORT, RESULTS, TABLE, VERSION, differences, summary
from fastspeech_spe.study.runs import Run
from fastspeech_spe.vocoders import load_vocoder

LIBRARIES = ("torch", "numpy", "scipy", "scikit-image")


def compare(
    corpus: str | Path,
    out: str | Path,
    config: Config,
    arms: Sequence[str] | Mapping[str, Overrides] = ("none", "pe", "spe"),
    *,
    seeds: int = 3,
    minutes: float | None = None,
    most_steps: int | None = None,
    split: str = "test",
    baseline: str | None = None,
    candidate: str | None = None,
    wer: bool = False,
    naturalness: bool = False,
    vocoder: str = "bundled",
) -> dict[str, Any]:
    """Return what `out/results.json` then holds. Runs that `out` already has are reused.

    `arms` are encodings, or names with the settings in which each differs from `config`.
    `minutes` is for all runs together, and gives each at most `most_steps`.
    """
    out = Path(out)
    configs = arm_configs(arms if isinstance(arms, Mapping) else {n: {} for n in arms}, config)
    baseline, candidate = roles(list(configs), baseline, candidate)
    if seeds < 1 or split not in HELD_OUT:
        raise UserError("A comparison needs a seed or more, and the test or validation split.")
    load_vocoder(vocoder)  # a fault in it or a judge must not wait until training is over
    if out.is_file():
        raise UserError(f"{out} is a file. Name a folder for the comparison.")
    with sole_writer(out):
        plan = read_plan(out)
        for path in (out / name for name in (REPORT, RESULTS, TABLE) if not plan):
            if path.exists():
                raise UserError(f"{path} would be overwritten. Choose another folder.")
        store = open_corpus(corpus, out / "corpus", config.data, plan.get("corpus"))
        if not store.split(split):
            raise UserError(f"The corpus has no clips in its {split} split.")
        judges = Judges.load(wer, naturalness, store.language)
        steps = shared_steps(out, store, configs.values(), seeds, minutes, most_steps)
        length = {"train.steps": steps, "train.minutes": 0, "train.epochs": Config().train.epochs}
        runs = [
            Run(out, name, arm.with_settings({"seed": config.seed + index, **length}))
            for index in range(seeds)
            for name, arm in configs.items()
        ]
        scored = _finish(runs, store, split, judges, vocoder)
        firsts = runs[: len(configs)]
        summaries = {run.arm: summary(run.config.flat(), scored[run.arm]) for run in firsts}
        results = {
            "version": VERSION,
            "corpus": _describe(corpus, store),
            "split": split,
            "steps": steps,
            "seeds": [config.seed + index for index in range(seeds)],
            "baseline": baseline,
            "candidate": candidate,
            "vocoder": Path(vocoder).name,
            "judge": "; ".join(judges.names) or None,
            "versions": {"fastspeech-spe": __version__, "python": platform.python_version()}
            | {name: version(name) for name in LIBRARIES},
            "differences": differences(summaries, baseline, candidate),
            "arms": summaries,
            "texts": {clip.id: clip.text for clip in store.split(split)},
            "examples": _examples(firsts, store, split, vocoder),
        }
        write_json(out / RESULTS, results)
        write_report(results, out)
    return results


def _finish(
    runs: list[Run], store: Store, split: str, judges: Judges, vocoder: str
) -> dict[str, list[dict[str, Any]]]:
    """Train and score whatever is still missing; return each arm's runs, by seed."""
    done = sum(bool(run.record) for run in runs)
    note(f"{len(runs)} runs of {runs[0].config.train.steps} steps; {done} already trained.")
    scored: dict[str, list[dict[str, Any]]] = {run.arm: [] for run in runs}
    with progress_bar("all runs", len(runs), done) as show:
        for run in runs:
            name = f"'{run.arm}', seed {run.config.seed}"
            try:
                if not run.record:
                    done += 1
                    note(f"Run {done} of {len(runs)}: {name}.")
                    run.train(store)
                scored[run.arm].append(run.scored(store, split, judges, vocoder))
            except UserError as error:
                raise UserError(f"Arm {name}: {error}") from None
            show(done)
    return scored


def _describe(corpus: str | Path, store: Store) -> dict[str, Any]:
    train = store.split("train")
    return {
        "name": "sample (synthetic speech)" if corpus == "sample" else Path(corpus).resolve().name,
        "fingerprint": store.fingerprint,
        "train_clips": len(train),
        "train_minutes": sum(clip.n_frames for clip in train) * MEL.frame_seconds / 60,
    }


def _examples(runs: list[Run], store: Store, split: str, vocoder: str) -> list[dict[str, Any]]:
    clips = example_clips(store.split(split))
    examples: list[dict[str, Any]] = [
        {"id": c.id, "recording": pack_take(store.clip_mel(c), store.audio(c.frames)), "arms": {}}
        for c in clips
    ]
    for run in runs:
        voice = run.voice(vocoder)
        for clip, example in zip(clips, examples, strict=True):
            mel = voice.imitate(store, clip, "durations")
            example["arms"][run.arm] = pack_take(mel, voice.vocode(mel))
    return examples
