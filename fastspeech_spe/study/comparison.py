"""`compare`: trains arms × seeds alike, scores them, and writes the results and the report."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastspeech_spe.config import MEL, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.evaluation import HELD_OUT
from fastspeech_spe.files import sole_writer
from fastspeech_spe.metrics import Judges
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.prepare import open_corpus
from fastspeech_spe.progress import note, progress_bar
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.study.arms import Overrides, arm_configs, roles
from fastspeech_spe.study.command import compare_command
from fastspeech_spe.study.examples import example_ids, pack_take
from fastspeech_spe.study.length import PLAN, read_plan, shared_steps
from fastspeech_spe.study.report import output_folder, write_report
from fastspeech_spe.study.results import (
    RESULTS,
    VERSION,
    differences,
    library_versions,
    read_record,
    summary,
)
from fastspeech_spe.study.revisions import UNSTAMPED, training_revision
from fastspeech_spe.study.runs import LIBRARIES, Run
from fastspeech_spe.vocoders import load_vocoder

VALIDATIONS = 10  # enough points for a learning curve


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
    if config.train.validations < VALIDATIONS and "train.validations" not in config.asked():
        config = config.with_settings({"train.validations": VALIDATIONS})
    configs = arm_configs(arms if isinstance(arms, Mapping) else {n: {} for n in arms}, config)
    baseline, candidate = roles(list(configs), baseline, candidate)
    if seeds < 1 or split not in (*HELD_OUT, "train"):
        raise UserError(
            "A comparison needs a seed or more, and the test, validation or train split."
        )
    load_vocoder(vocoder)  # a fault in it or a judge must not wait until training is over
    with sole_writer(out):
        plan, ours = read_plan(out), output_folder(out, RESULTS)
        ours.reserve(out / PLAN)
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
        rows = scored[baseline][0]["utterances"]
        clips = {clip.id: clip for clip in store.clips}
        clips = {row["id"]: clips[row["id"]] for row in rows}
        flags = {"steps": steps, "seeds": seeds, "split": split}
        flags |= {
            "baseline": baseline,
            "candidate": candidate,
            "wer": wer,
            "naturalness": naturalness,
        }
        flags["vocoder"] = vocoder != "bundled" and Path(vocoder).name
        revision = training_revision(*(arm.encoding for arm in configs.values()))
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
            "command": compare_command(Path(corpus).resolve().name, config, configs, flags),
            "revision": revision,
            "versions": _versions(runs),
            "differences": differences(summaries, baseline, candidate),
            "arms": summaries,
            "texts": {name: clip.text for name, clip in clips.items()},
            "examples": _examples(firsts, store, clips, vocoder),
        }
        _keep_older_results(ours, revision)
        ours.write_json(out / RESULTS, results)
        write_report(results, ours)
    return results


def _finish(
    runs: list[Run], store: Store, split: str, judges: Judges, vocoder: str
) -> dict[str, list[dict[str, Any]]]:
    """Train and score whatever is still missing; return each arm's runs, by seed."""
    if stale := sum(run.set_aside_if_stale() for run in runs):
        note(
            f"{stale} runs were made by other code than is installed now, so they are not used. "
            "They are kept as runs/ARM/seed-N.REVISION, and come back if that code does."
        )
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


def _versions(runs: list[Run]) -> dict[str, str]:
    """Today's, and any others that runs were trained with."""
    found = [library_versions(LIBRARIES), *(run.record["versions"] for run in runs)]
    return {name: " and ".join(dict.fromkeys(one[name] for one in found)) for name in found[0]}


def _keep_older_results(ours: OutputFolder, today: str) -> None:
    """Today's code cannot make them again."""
    path, revision = ours.path / RESULTS, today
    with suppress(FileNotFoundError, UserError):
        revision = read_record(path).get("revision", UNSTAMPED)
    if revision != today:
        ours.write_bytes(path.with_suffix(f".{revision}.json"), path.read_bytes())


def _examples(
    runs: list[Run], store: Store, scored: dict[str, Clip], vocoder: str
) -> list[dict[str, Any]]:
    clips = [scored[name] for name in example_ids({c.id: c.n_frames for c in scored.values()})]
    examples: list[dict[str, Any]] = [
        {"id": c.id, "recording": pack_take(store.clip_mel(c), store.audio(c.frames)), "arms": {}}
        for c in clips
    ]
    for run in runs:
        voice = run.voice(vocoder)
        for clip, example in zip(clips, examples, strict=True):
            mel = voice.teacher_forced(store, clip, "durations")
            example["arms"][run.arm] = pack_take(mel, voice.vocode(mel))
    return examples
