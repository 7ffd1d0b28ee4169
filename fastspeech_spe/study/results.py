"""What `results.json` holds: each arm's or system's scores, and the verdicts drawn from them."""

import json
import platform
import re
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe import __version__
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version, read_text
from fastspeech_spe.metrics.catalog import METRICS, columns, for_json, measured
from fastspeech_spe.study import statistics

VERSION = 1
RESULTS, REPORT = "results.json", "report.html"
PRIMARY = ("psnr", "ssim")
COSTS = ("parameters", "output_mlp_parameters", "frames_per_second", "times_real_time")
FREQUENCY_EDGES = 2.0 ** np.arange(-16, 32.5, 0.5)  # fixed, so that runs' counts can be added


def read_record(path: Path, *keys: str) -> dict[str, Any]:
    """One of a comparison's JSON files, which must have `keys`."""
    try:
        record = json.loads(read_text(path))
        check_version(path, record["version"], VERSION)
        return record | {key: record[key] for key in keys}
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged, or was not written by compare or score.") from error


def is_trained(results: dict[str, Any]) -> bool:
    """Whether its arms were trained by `compare`, and are not the systems of `score`."""
    return "seeds" in results


def library_versions(names: Iterable[str]) -> dict[str, str]:
    ours = {"fastspeech-spe": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in names}


def without_folders(settings: dict[str, Any]) -> dict[str, Any]:
    """Results are shared, and a file's path may give away its owner."""
    return {k: re.split(r"[\\/]", v)[-1] if isinstance(v, str) else v for k, v in settings.items()}


def score_tables(runs: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """One arm's values of each metric, in shape (seeds, utterances)."""
    by_seed = [columns(run["utterances"]) for run in runs]
    return {key: np.array([found[key] for found in by_seed]) for key in by_seed[0]}


def summary(config: dict[str, Any], runs: list[dict[str, Any]]) -> dict[str, Any]:
    means = {key: float(table.mean()) for key, table in score_tables(runs).items()}
    costs = {key: float(np.median([run[key] for run in runs])) for key in COSTS}
    settings = {key: value for key, value in without_folders(config).items() if key != "seed"}
    return for_json(means) | costs | {"config": settings, "runs": runs}


def differences(
    arms: dict[str, Any], baseline: str, candidate: str, over_seeds: bool = True
) -> list[dict[str, Any]]:
    """Every pair of arms on every metric that has a direction, the headline first.

    PSNR and SSIM of any arm against the baseline, and of the candidate against any arm, are
    corrected as one family. The rest are exploratory. Without `over_seeds`, each arm has one run,
    and only the utterances are random.
    """
    scores = {name: score_tables(arm["runs"]) for name, arm in arms.items()}
    order = dict.fromkeys([baseline, candidate, *arms])
    rows: list[dict[str, Any]] = []
    for first, second in combinations(order, 2):
        arm, against = (first, second) if first == candidate else (second, first)
        for metric in (key for key in scores[arm] if METRICS[key].higher_is_better is not None):
            planned = metric in PRIMARY and first in (baseline, candidate)
            role = "headline" if not rows else "corrected" if planned else "exploratory"
            pair = measured(metric, scores[arm][metric], scores[against][metric])
            found = statistics.paired_difference(*(t if over_seeds else t[0] for t in pair))
            rows.append({"arm": arm, "against": against, "metric": metric, "role": role})
            rows[-1] |= asdict(found)
    family = [row for row in rows if row["role"] == "corrected"]
    for row, p in zip(family, statistics.holm([row["p"] for row in family]), strict=True):
        row["p_holm"] = p
    for row in rows:
        higher = bool(METRICS[row["metric"]].higher_is_better)
        row["verdict"] = statistics.verdict(row["mean"], row.get("p_holm", row["p"]), higher)
    return for_json(rows)


def interval(row: dict[str, Any]) -> str:
    show = METRICS[row["metric"]].show
    return "" if row["low"] is None else f"{show(row['low'], '+')} to {show(row['high'], '+')}"


def clips(results: dict[str, Any]) -> str:
    """What the scores are means over, in words."""
    count = len(results["texts"])
    noun = "clip" if count == 1 else "clips"
    if not is_trained(results):
        return f"{count:,} {noun}"
    seeds, split = len(results["seeds"]), results["split"]
    kind = f"training {noun} (not held out)" if split == "train" else f"{split} {noun}"
    return f"{seeds} seed{'s' * (seeds > 1)} and {count:,} {kind}"


def headline(results: dict[str, Any]) -> tuple[str, str]:
    """The verdict in a sentence, and the figures behind it in another."""
    trained, show = is_trained(results), METRICS["psnr"].show
    if not results["differences"]:
        ((name, arm),) = results["arms"].items()
        return (
            f"{name} scores {show(arm['psnr'])} dB in PSNR.",
            f"It is a mean over {clips(results)}.",
        )
    row = results["differences"][0]
    arm, against = row["arm"], row["against"]
    gap = f"{arm} minus {against} in PSNR{' at true durations' * trained}: "
    gap += f"{show(row['mean'], '+')} dB"
    scope = " on clips that both were trained on" * (results.get("split") == "train")
    scope = scope if trained else " in PSNR"
    if row["verdict"] == statistics.UNKNOWN:
        lack = "one clip" if len(results["texts"]) == 1 else "these"
        lack = "one seed" if trained and len(results["seeds"]) == 1 else lack
        return (
            f"With {lack}, we cannot tell whether {arm} is better than {against}{scope}.",
            f"{gap}. An interval needs {'two seeds or more, and ' * trained}finite scores on two "
            "clips or more.",
        )
    joint = "from" if row["verdict"] == statistics.SAME else "than"
    return (
        f"{arm} is {row['verdict']} {joint} {against}{scope}.",
        f"{gap} (95% interval {interval(row)}), over {clips(results)}.",
    )
