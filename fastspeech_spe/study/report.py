"""`report.html` and the tables, drawn from the results alone."""

import base64
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import read_text
from fastspeech_spe.metrics.catalog import METRICS
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.study import charts, tables
from fastspeech_spe.study.examples import unpack_mel
from fastspeech_spe.study.results import (
    REPORT,
    RESULTS,
    clips,
    headline,
    interval,
    is_trained,
    read_record,
    without_folders,
)

TEMPLATE = Path(__file__).with_name("report.html.jinja")
CSV, MARKDOWN, LATEX = "results.csv", "tables.md", "tables.tex"
DRAWN = (REPORT, CSV, MARKDOWN, LATEX)
SPEECH, PICTURE = "speech.wav", "spectrograms.png"  # the demo's


def output_folder(out: str | Path, *names: str) -> OutputFolder:
    """`out`, once it is known that the report, the tables and `names` may be written there."""
    ours = OutputFolder(out)
    if (plan := ours.path / "study.json").is_file():
        with suppress(UserError):
            read_record(plan, "corpus", "asked", "steps")
            ours.adopt(plan, [ours.path / name for name in (REPORT, CSV, RESULTS, SPEECH, PICTURE)])
    ours.check(ours.path / name for name in (*DRAWN, *names))
    return ours


def redraw(source: str | Path, out: str | Path | None = None) -> dict[str, Any]:
    """Write the report for a `results.json` or its folder, beside it or into `out`."""
    path = Path(source) / RESULTS if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise UserError(f"There is no {path}. Name a comparison's folder or its {RESULTS}.")
    results = read_record(path, "arms", "differences")
    ours = output_folder(out or path.parent)
    try:
        write_report(results, ours)
    except (
        *(AttributeError, LookupError, TypeError, ValueError),
        *(zlib.error, jinja2.UndefinedError),
    ) as error:
        raise UserError(f"{path} is damaged ({error!r}).") from error
    return results


def write_report(results: dict[str, Any], ours: OutputFolder) -> None:
    texts = {
        REPORT: _page(results),
        CSV: "\ufeff" + tables.as_csv(results),  # or Excel garbles accents
        MARKDOWN: tables.as_markdown(results),
        LATEX: tables.as_latex(results),
    }
    for name, text in texts.items():  # an id may be a file name that is not UTF-8
        ours.write_bytes(ours.path / name, text.encode(errors="replace"))


def _page(results: dict[str, Any]) -> str:
    pages = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    arms = results["arms"]
    configs = {name: without_folders(arm.get("config", {})) for name, arm in arms.items()}
    shared = configs[results["baseline"]]
    return pages.from_string(read_text(TEMPLATE)).render(
        results,
        trained=is_trained(results),
        clips=clips(results),
        headline=headline(results),
        metrics={key: m for key, m in METRICS.items() if key in arms[results["baseline"]]},
        configs=configs,
        varied=[key for key in shared if any(c[key] != shared[key] for c in configs.values())],
        plot=charts.Charts(results),
        charts=charts,
        interval=interval,
        unpack_mel=unpack_mel,
    )
