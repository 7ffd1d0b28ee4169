"""What `results.json` holds: each arm's scores, and the verdicts drawn from them."""

import json
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version, read_text
from fastspeech_spe.metrics.catalog import METRICS, columns, for_json
from fastspeech_spe.study import statistics

VERSION = 1
RESULTS, TABLE, REPORT = "results.json", "results.csv", "report.html"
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
        raise UserError(f"{path} is damaged, or was not written by compare.") from error


def tables(runs: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """One arm's values of each metric, in shape (seeds, utterances)."""
    by_seed = [columns(run["utterances"]) for run in runs]
    return {key: np.array([found[key] for found in by_seed]) for key in by_seed[0]}


def summary(config: dict[str, Any], runs: list[dict[str, Any]]) -> dict[str, Any]:
    means = {key: float(table.mean()) for key, table in tables(runs).items()}
    costs = {key: float(np.median([run[key] for run in runs])) for key in COSTS}
    settings = {key: value for key, value in config.items() if key != "seed"}
    return for_json(means) | costs | {"config": settings, "runs": runs}


def differences(arms: dict[str, Any], baseline: str, candidate: str) -> list[dict[str, Any]]:
    """Every pair of arms on every metric that has a direction, the headline first.

    PSNR and SSIM of any arm against the baseline, and of the candidate against any arm, are
    corrected as one family. The rest are exploratory.
    """
    scores = {name: tables(arm["runs"]) for name, arm in arms.items()}
    order = dict.fromkeys([baseline, candidate, *arms])
    rows: list[dict[str, Any]] = []
    for first, second in combinations(order, 2):
        arm, against = (first, second) if first == candidate else (second, first)
        for metric in (key for key in scores[arm] if METRICS[key].higher_is_better is not None):
            planned = metric in PRIMARY and first in (baseline, candidate)
            role = "headline" if not rows else "corrected" if planned else "exploratory"
            found = statistics.paired_difference(scores[arm][metric], scores[against][metric])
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


def headline(results: dict[str, Any]) -> tuple[str, str]:
    """The verdict in a sentence, and the figures behind it in another."""
    row = results["differences"][0]
    arm, against, seeds = row["arm"], row["against"], len(results["seeds"])
    gap = f"{arm} minus {against} in PSNR at true durations: "
    gap += f"{METRICS['psnr'].show(row['mean'], '+')} dB"
    if row["verdict"] == statistics.UNKNOWN:
        lack = "one seed" if seeds == 1 else "one clip" if len(results["texts"]) == 1 else "these"
        return (
            f"With {lack}, we cannot tell whether {arm} is better than {against}.",
            f"{gap}. An interval needs two seeds or more, and finite scores on two clips or more.",
        )
    joint = "from" if row["verdict"] == statistics.SAME else "than"
    return (
        f"{arm} is {row['verdict']} {joint} {against}.",
        f"{gap} (95% interval {interval(row)}), over {seeds} seeds and "
        f"{len(results['texts'])} {results['split']} clips.",
    )


def as_text(results: dict[str, Any]) -> str:
    """The means, the planned differences and the verdict, for a terminal."""
    shown = (*PRIMARY, "mcd", "wer", "enjoyment", "quality", "distill_mos")
    keys = [key for key in shown if key in results["arms"][results["baseline"]]]
    means = [["arm", *map(str.upper, keys), "parameters"]] + [
        [name, *(METRICS[key].show(arm[key]) for key in keys), f"{arm['parameters']:,.0f}"]
        for name, arm in results["arms"].items()
    ]
    gaps = [["difference", "", "mean", "95% interval", "verdict"]] + [
        [
            f"{row['arm']} - {row['against']}",
            row["metric"].upper(),
            METRICS[row["metric"]].show(row["mean"], "+"),
            interval(row),
            row["verdict"] + (" (Holm)" if row.get("p_holm") is not None else ""),
        ]
        for row in results["differences"]
        if row["role"] != "exploratory"
    ]
    return "\n\n".join([_aligned(means), _aligned(gaps), "\n".join(headline(results))])


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
