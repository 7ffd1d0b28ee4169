"""The report's pictures. A chart is as narrow as a phone, and wide screens show several abreast."""

import io
from collections.abc import Iterable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator

from fastspeech_spe.audio import filter_bank
from fastspeech_spe.config import MEL
from fastspeech_spe.metrics import DATA_RANGE
from fastspeech_spe.metrics.catalog import METRICS
from fastspeech_spe.study.examples import LOWEST, unpack_mel
from fastspeech_spe.study.results import FREQUENCY_EDGES, is_trained, score_tables

# One scale for all spectrograms and one for all error maps, in every report.
MEL_SCALE: dict[str, Any] = {"cmap": "magma", "vmin": LOWEST, "vmax": LOWEST + DATA_RANGE}
ERROR_SCALE: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -3, "vmax": 3}
# Okabe and Ito's colours, which the colour-blind can tell apart; more arms take other dashes.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", "--", ":", "-.")
GREY = "#555555"


def image(values: np.ndarray, scale: dict[str, Any]) -> bytes:
    """A PNG with a pixel for each value, the first row lowest."""
    buffer = io.BytesIO()
    imsave(buffer, values, origin="lower", format="png", **scale)
    return buffer.getvalue()


def colour_bar(scale: dict[str, Any]) -> bytes:
    return image(np.linspace(scale["vmin"], scale["vmax"], 256)[:, None], scale)


def time_ticks(frames: int) -> dict[str, float]:
    """Round numbers of seconds, each with its share of a spectrogram's width."""
    seconds = frames * MEL.frame_seconds
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, seconds)
    return {f"{tick:g}": tick / seconds for tick in ticks if tick <= seconds}


def frequency_ticks() -> dict[str, float]:
    """Round numbers of kHz, each with its share of a spectrogram's height."""
    centres = np.fft.rfftfreq(MEL.n_fft, 1000 / MEL.sample_rate)[filter_bank().argmax(1)]
    heights = (np.arange(MEL.bands) + 0.5) / MEL.bands
    return {f"{tick:g}": float(np.interp(tick, centres, heights)) for tick in (0.5, 1, 2, 4, 7)}


class Charts:
    """Each method gives an SVG."""

    def __init__(self, results: dict[str, Any]) -> None:
        self.results, self.arms, self.baseline = results, results["arms"], results["baseline"]
        self.styles: dict[str, dict[str, Any]] = {self.baseline: {"color": GREY}}
        others = dict.fromkeys([results["candidate"], *self.arms])
        for index, name in enumerate(name for name in others if name != self.baseline):
            dash, colour = divmod(index, len(COLOURS))
            self.styles[name] = {"color": COLOURS[colour], "linestyle": DASHES[dash % len(DASHES)]}

    def differences(self, metric: str) -> bytes:
        rows = [r for r in self.results["differences"] if r["role"] != "exploratory"]
        rows = [row for row in rows if row["metric"] == metric]
        axes = _axes(f"Difference in {METRICS[metric].label}", "", 0.9 + 0.3 * len(rows))
        seeds = {name: score_tables(arm["runs"])[metric].mean(1) for name, arm in self.arms.items()}
        axes.axvline(0, color="black", linewidth=0.8)
        for place, row in enumerate(rows):
            colour = self.styles[row["arm"]]["color"]
            by_seed = seeds[row["arm"]] - seeds[row["against"]]
            axes.plot(np.array([row["low"], row["high"]], float), [place] * 2, color=colour)
            axes.plot(by_seed.mean(), place, "o", color=colour)
            if is_trained(self.results):
                places = np.full_like(by_seed, place + 0.25)
                axes.plot(by_seed, places, "|", color=colour, markersize=5)
        labels = [f"{_label(row['arm'])} − {_label(row['against'])}" for row in rows]
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.4, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        return _svg(axes)

    def learning(self, key: str, label: str, relative: bool = False) -> bytes:
        steps = [row["step"] for row in self.arms[self.baseline]["runs"][0]["history"]]
        curves = {
            name: np.array([[row[key] for row in run["history"]] for run in arm["runs"]], float)
            for name, arm in self.arms.items()
        }
        axes = _axes("Step", label)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        return self._lines(axes, steps, curves, relative, marker=".")

    def validation_losses(self) -> dict[str, str]:
        """Those that every arm recorded, with their labels; the total comes first."""
        rows = [run["history"][0] for arm in self.arms.values() for run in arm["runs"]]
        keys = [k for k in rows[0] if k.startswith("validation_") and all(k in r for r in rows)]
        keys.sort(key=lambda key: key != "validation_loss")
        names = (key.removesuffix("_loss").replace("_", " ").capitalize() for key in keys)
        return {key: f"{name} loss" for key, name in zip(keys, names, strict=True)}

    def bands(self, relative: bool = False) -> bytes:
        curves = {
            name: np.array([run["band_errors"] for run in arm["runs"]], float)
            for name, arm in self.arms.items()
        }
        label = f"Error minus {_label(self.baseline)}" if relative else "Mean absolute error"
        axes = _axes(f"Mel band, {MEL.fmin} to {MEL.fmax:,} Hz", label)
        return self._lines(axes, range(1, MEL.bands + 1), curves, relative)

    def _lines(
        self, axes: Axes, x: Iterable, curves: dict[str, np.ndarray], relative: bool, **style: Any
    ) -> bytes:
        """Each arm's mean over seeds, in a band from its lowest seed to its highest."""
        for name, seeds in curves.items():
            seeds = seeds - curves[self.baseline] if relative else seeds
            colour, x = self.styles[name]["color"], list(x)
            style |= {"linestyle": "-", "linewidth": 1.2, "label": _label(name)}
            axes.plot(x, seeds.mean(0), **style | self.styles[name])
            axes.fill_between(x, seeds.min(0), seeds.max(0), color=colour, alpha=0.12, linewidth=0)
        return _svg(axes)

    def frequencies(self, name: str) -> bytes:
        start, end = (
            np.sum([run[key] for run in self.arms[name]["runs"]], 0)
            for key in ("initial_frequencies", "frequencies")
        )
        axes = _axes("|ω| · 2^(octave − 1)", f"{name}: share of weights")
        colour = self.styles[name]["color"]
        axes.stairs(end / end.sum(), FREQUENCY_EDGES, fill=True, color=colour, label="learned")
        axes.stairs(start / start.sum(), FREQUENCY_EDGES, color="black", label="before training")
        used = np.flatnonzero(start + end)
        axes.set(xscale="log", xlim=FREQUENCY_EDGES[[used[0], used[-1] + 1]])
        axes.minorticks_off()
        return _svg(axes)


def _label(name: str) -> str:
    """A system's name as matplotlib shows it: short, and neither a formula nor hidden by a `_`."""
    short = name if len(name) <= 20 else f"{name[:8]}…{name[-11:]}"
    return " " * name.startswith("_") + short.replace("$", r"\$")


def _axes(x: str, y: str, height: float = 2.9) -> Axes:
    axes = Figure((4.2, height), layout="constrained").subplots()
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes) -> bytes:
    figure, buffer = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    if labels := axes.get_legend_handles_labels()[1]:
        across = max(1, 40 // (6 + max(map(len, labels))))
        figure.legend(loc="outside upper center", ncols=across, frameon=False, fontsize=9)
        figure.set_figheight(figure.get_figheight() + 0.2 * ((len(labels) - 1) // across))
    with matplotlib.rc_context({"svg.hashsalt": "report"}):  # the same results, the same bytes
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def spectrograms(results: dict[str, Any]) -> bytes:
    """A PNG of the middle example: the recording above each arm."""
    example = results["examples"][len(results["examples"]) // 2]
    takes = [("reference", example["recording"]), *example["arms"].items()]
    figure, buffer = Figure((8, 0.8 + 1.5 * len(takes)), layout="constrained"), io.BytesIO()
    rows = figure.subplots(len(takes), sharex=True)
    for axes, (name, take) in zip(rows, takes, strict=True):
        mel = unpack_mel(take)
        extent = 0, mel.shape[1] * MEL.frame_seconds, 0, MEL.bands
        drawn = axes.imshow(mel, origin="lower", aspect="auto", extent=extent, **MEL_SCALE)
        axes.set_ylabel(f"{name}\nmel band")
    rows[-1].set_xlabel("Seconds")
    figure.suptitle(results["texts"][example["id"]], parse_math=False, wrap=True)
    figure.colorbar(drawn, ax=rows, label="log-mel", aspect=40)
    figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()
