"""The results as tables: for a terminal, Markdown, LaTeX and a spreadsheet."""

import csv
import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastspeech_spe.metrics.catalog import METRICS, measured
from fastspeech_spe.study.results import clips, headline, interval, is_trained, score_tables

HEADINGS = {  # the metrics that a paper's table would have
    "psnr": "PSNR",
    "ssim": "SSIM",
    "mcd": "Log-mel MCD",
    "mcd_espnet": "MCD",
    "f0_rmse_cents": "F0 RMSE",
    "voicing_error": "Voicing error",
    "speaker_similarity": "Similarity",
    "wer": "WER",
    "enjoyment": "Enjoyment",
    "quality": "Quality",
    "distill_mos": "Distill-MOS",
}
LATEX = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # or they would belong to the line break before
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "−": "$-$", "–": "--"},
    **{"↑": r"$\uparrow$", "↓": r"$\downarrow$"},
}


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[list[str]]  # the first holds the headings
    alignment: str  # l or r for each column


def _shown(results: dict[str, Any]) -> list[str]:
    found = results["arms"][results["baseline"]]
    return [k for k in HEADINGS if k in found and not (k == "mcd" and "mcd_espnet" in found)]


def _means(results: dict[str, Any], for_print: bool) -> Table:
    keys, trained = _shown(results), is_trained(results)
    arrows = {key: " ↑" if METRICS[key].higher_is_better else " ↓" for key in keys}
    rows = [["Arm" if trained else "System", *(HEADINGS[k] + arrows[k] * for_print for k in keys)]]
    if own := results.get("reference_scores"):
        rows.append(["(reference)", *(METRICS[k].show(own[k]) if k in own else "" for k in keys)])
    for name, arm in results["arms"].items():
        scores = score_tables(arm["runs"])
        spreads = [_spread(key, scores[key]) if for_print and trained else "" for key in keys]
        rows.append(
            [name, *(METRICS[k].show(arm[k]) + s for k, s in zip(keys, spreads, strict=True))]
        )
    caption = f"Means over {clips(results)}. " + results.get(
        "method", "Durations are the true ones."
    )
    if trained:
        for row, arm in zip(rows[1:], results["arms"].values(), strict=True):
            row.append(f"{arm['parameters']:,.0f}")
        rows[0].append("Parameters")
        caption += " ± is the standard deviation between seeds." * (len(results["seeds"]) > 1)
    return Table(caption, rows, "l" + "r" * (len(rows[0]) - 1))


def _spread(key: str, scores: np.ndarray) -> str:
    by_seed = measured(key, scores)[0].mean(1)
    return f" ± {METRICS[key].show(by_seed.std(ddof=1))}" if len(by_seed) > 1 else ""


def _differences(results: dict[str, Any]) -> Table:
    """The planned ones, and the judges' and the audio's against the baseline."""
    further = set(_shown(results)) - {"mcd"}
    rows = [["Difference", "Metric", "Mean", "95% interval", "Verdict"]] + [
        [
            f"{row['arm']} - {row['against']}",
            HEADINGS[row["metric"]],
            METRICS[row["metric"]].show(row["mean"], "+"),
            interval(row),
            row["verdict"]
            + {"corrected": " (Holm)", "exploratory": " (exploratory)"}.get(row["role"], "")
            * (row["p"] is not None),
        ]
        for row in results["differences"]
        if row["role"] != "exploratory"
        or (row["metric"] in further and row["against"] == results["baseline"])
    ]
    caption = (
        f"Paired differences over {clips(results)}. Verdicts marked Holm are corrected for their "
        "number; intervals and exploratory verdicts are not."
    )
    return Table(caption, rows, "llrrl")


def _tables(results: dict[str, Any], for_print: bool = True) -> list[Table]:
    tables = _means(results, for_print), _differences(results)
    return [table for table in tables if len(table.rows) > 1]


def as_text(results: dict[str, Any]) -> str:
    tables = ["\n".join(_lines(table.rows, "  ")) for table in _tables(results, for_print=False)]
    return "\n\n".join([*tables, "\n".join(headline(results))])


def as_markdown(results: dict[str, Any]) -> str:
    parts = []
    for table in _tables(results):
        head, *body = ([_markdown(cell) for cell in row] for row in _typeset(table))
        rule = [{"l": ":--", "r": "--:"}[side] for side in table.alignment]
        lines = (f"| {' | '.join(row)} |\n" for row in (head, rule, *body))
        parts.append(f"{_markdown(table.caption)}\n\n{''.join(lines)}")
    return "\n".join(parts)


def as_latex(results: dict[str, Any]) -> str:
    parts, escapes = ["% Needs \\usepackage{booktabs,graphicx}.\n"], str.maketrans(LATEX)
    for table in _tables(results):
        rows = [[cell.translate(escapes) for cell in row] for row in _typeset(table)]
        head, *body = (f"{line} \\\\" for line in _lines(rows, " & "))
        lines = [
            "\\begin{table}",
            "\\centering\\small",
            f"\\caption{{{table.caption.translate(escapes)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            f"\\begin{{tabular}}{{{table.alignment}}}",
            *("\\toprule", head, "\\midrule", *body, "\\bottomrule"),
            "\\end{tabular}}",
            "\\end{table}\n",
        ]
        parts.append("\n".join(lines))
    return "\n".join(parts)


def _typeset(table: Table) -> list[list[str]]:
    """Each cell on one line, with true minus signs."""
    minus = re.compile(r"(?<!\S)-(?=[0-9 ])")
    return [[minus.sub("−", " ".join(cell.split())) for cell in row] for row in table.rows]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", text)


def _lines(rows: list[list[str]], between: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [between.join(map(str.ljust, row, widths)).rstrip() for row in rows]


def as_csv(results: dict[str, Any]) -> str:
    """A row for each arm, seed and utterance."""
    rows = [
        {"arm": name}
        | ({"seed": run["seed"]} if is_trained(results) else {})
        | {**row, "text": results["texts"][row["id"]]}
        for name, arm in results["arms"].items()
        for run in arm["runs"]
        for row in run["utterances"]
    ]
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return buffer.getvalue()


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
