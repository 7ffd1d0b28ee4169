"""One arm at one seed: trained once, scored once for each split, and remembered."""

import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe.config import INCIDENTAL, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.evaluation import evaluate
from fastspeech_spe.files import write_json
from fastspeech_spe.metrics import Judges
from fastspeech_spe.metrics.catalog import for_json
from fastspeech_spe.model import FastSpeech
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.store import Store
from fastspeech_spe.study.arms import differing
from fastspeech_spe.study.results import (
    FREQUENCY_EDGES,
    VERSION,
    library_versions,
    read_record,
    without_folders,
)
from fastspeech_spe.study.revisions import (
    kept_as,
    revision_of,
    scoring_revision,
    stamp,
    training_revision,
)
from fastspeech_spe.training.run import train
from fastspeech_spe.training.start import starting_point
from fastspeech_spe.voice import Voice

LIBRARIES = ("torch", "numpy", "scipy", "scikit-image")
TRAINING_SAMPLE = 100  # clips


def run_folder(out: Path, arm: str, seed: int) -> Path:
    return out / "runs" / arm / f"seed-{seed}"


class Run:
    def __init__(self, out: Path, arm: str, config: Config) -> None:
        self.arm, self.config = arm, config
        self.folder = run_folder(out, arm, config.seed)
        self.path = self.folder / "scores.json"
        self.revision, self.today = revision_of(self.folder), training_revision(config.encoding)
        # Today's code may have made this run before other code took its place.
        self.kept = kept_as(self.folder, self.today)
        path = self.path if self.revision == self.today else self.kept / self.path.name
        self.record = (
            read_record(path, "config", "run", "scores", "versions") if path.exists() else {}
        )
        before = Config.stored(self.record["config"]) if self.record else config
        incidental = config.flat(INCIDENTAL)
        if changed := [key for key in differing(before, config) if key not in incidental]:
            listed = "; ".join(f"{key} was '{before.flat()[key]}'" for key in changed)
            raise UserError(
                f"{out} holds another arm called '{arm}': {listed}. "
                "Give this one a new name with --arm, or choose another folder."
            )

    def set_aside_if_stale(self) -> bool:
        if self.revision == self.today:
            return False
        if self.revision:
            self.folder.rename(kept_as(self.folder, self.revision))
        if self.kept.is_dir():
            self.kept.rename(self.folder)
        return bool(self.revision)

    def voice(self, vocoder: str) -> Voice:
        return Voice.load(self.folder, vocoder=vocoder, device=self.config.train.device)

    def train(self, store: Store) -> None:
        if self.record:
            return
        stamp(self.folder, self.today)
        OutputFolder(self.folder).reserve(self.path)
        trained = train(store, self.folder, self.config, keep="last")
        if not math.isfinite(trained.history[-1]["psnr"]):
            raise UserError("Training diverged. Leave this arm out, or try a lower train.rate.")
        model = self.voice("bundled").torch_engine.model
        run = {
            "seed": self.config.seed,
            "hardware": trained.hardware,
            "parameters": sum(weight.numel() for weight in model.parameters()),
            "output_mlp_parameters": sum(
                weight.numel() for weight in model.output_mlp.parameters()
            ),
            "frames_per_second": trained.frames_per_second,
            "history": trained.history,
            "initial_frequencies": _frequencies(starting_point(store, self.config).model),
            "frequencies": _frequencies(model),
        }
        self.record = {
            "version": VERSION,
            "config": without_folders(self.config.flat()),
            "versions": library_versions(LIBRARIES),
            "run": for_json(run),
            "scores": {},
        }
        write_json(self.path, self.record)

    def scored(self, store: Store, split: str, judges: Judges, vocoder: str) -> dict[str, Any]:
        """This run's entry in `results.json`."""
        voice, key = self.voice(vocoder), f"{split}, by {scoring_revision(bool(judges))}"
        if judges:
            key += f", heard through {_sound_of(voice)} by {' and '.join(judges.names)}"
        if key not in self.record["scores"]:
            most = TRAINING_SAMPLE if split == "train" else None
            found = evaluate(voice, store, split, judges, most=most)
            kept = ("times_real_time", "band_errors", "utterances")
            self.record["scores"][key] = for_json({name: getattr(found, name) for name in kept})
            write_json(self.path, self.record)
        return self.record["run"] | self.record["scores"][key]


def _sound_of(voice: Voice) -> str:
    """A digest of its weights and its vocoder's: a vocoder's name may come to mean another."""
    engine = voice.torch_engine
    digest = zlib.crc32(" ".join(type(part).__name__ for part in engine.children()).encode())
    for weight in engine.state_dict().values():
        digest = zlib.crc32(weight.cpu().numpy().tobytes(), digest)
    return f"{digest:08x}"


def _frequencies(model: FastSpeech) -> list[int] | None:
    """How many of the output MLP's frequencies lie between each two of FREQUENCY_EDGES."""
    if (found := model.output_mlp.learned_frequencies()) is None:
        return None
    sizes = found.detach().abs().cpu().double().numpy().clip(*FREQUENCY_EDGES[[0, -1]])
    return np.histogram(sizes, FREQUENCY_EDGES)[0].tolist()
