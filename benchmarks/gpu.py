"""Check and time training on your card, in a few minutes.

    python benchmarks/gpu.py --out DIR [--device cuda] [--quick]

It needs no network, recordings, or audio or text library: the corpus is made up, with LJSpeech's
lengths. Each part is added to DIR/gpu.json as it ends. It exits 0 only if every check holds.
"""

import argparse
import gc
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path
from unittest import mock

sys.path.append(str(Path(__file__).parents[1]))  # so that a bare clone will do

import numpy as np
import torch
from made_up import ljspeech_like, made_up_store
from peers import peer_speeds

from fastspeech_spe import UserError
from fastspeech_spe.config import MEL, load_config
from fastspeech_spe.devices import choose_device
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.study.comparison import compare
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.loop import speed
from fastspeech_spe.training.run import train
from fastspeech_spe.training.start import starting_point
from fastspeech_spe.training.trial import choose_path
from fastspeech_spe.training.vocoder import VocoderTask
from fastspeech_spe.vocoders import bundled_vocoder
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.torch_engine import TorchEngine

LONG_RUN = Length(10**6)
QUICK = {
    "model": {"width": 32, "inner": 32, "predictor_width": 16, "kernel": 3},
    **{"model.encoder_blocks": 1, "model.decoder_blocks": 1, "train.compile": "never"},
    **{"train.batch_frames": 512, "train.rate": 0.01},
    "vocoder": {"batch_frames": 64, "discriminator": 2},
}


def require(holds, what):
    if not holds:
        raise AssertionError(what)


class Checks:
    def __init__(self, work, out, device, quick):
        self.work, self.out, self.device, self.quick = work, out, device, quick
        lengths = [n // 6 for n in ljspeech_like(40)] if quick else ljspeech_like(400)
        self.store = made_up_store(work / "corpus", lengths)
        self.steps, self.seconds = (24, 0.1) if quick else (200, 2)

    def config(self, preset, **settings):
        brief = {"steps": self.steps, "warmup": self.steps // 10, "validations": 2}
        config = load_config(preset, {"data.tokens": "characters", "train": brief})
        config = config.with_settings({"train.device": str(self.device)})
        return config.with_settings(QUICK if self.quick else {}).with_settings(settings)

    def task(self, preset, **settings):
        return AcousticTask(self.store, starting_point(self.store, self.config(preset, **settings)))

    def against_the_cpu(self):
        """The same steps on the CPU's plain path and on the device's fast one; then a bad step."""
        settings = {"model": {"dropout": 0, "decoder_dropout": 0}, "train.batch_frames": 1024}
        cpu, ours = (
            self.task("base", **settings, train={"device": "cpu"}),
            self.task("base", **settings),
        )
        choose_path(ours, Hardware.choose(ours.config.train))
        losses = np.array(
            [
                [float(sum(task.step(task.batch(n)[0], n, 0).values())) for n in range(8)]
                for task in (cpu, ours)
            ]
        )
        gap = float(abs(losses[1] / losses[0] - 1).max())
        require(gap < 0.03, f"the losses differ: {losses}")
        before = torch.nn.utils.parameters_to_vector(ours.model.parameters()).clone()
        (batch := ours.batch(8)[0]).variances.pitch.fill_(torch.nan)
        ours.step(batch, 8, 0)
        after = torch.nn.utils.parameters_to_vector(ours.model.parameters())
        require(torch.equal(before, after), "a step of NaN changed the weights")
        require(sum(ours.step(ours.batch(9)[0], 9, 0).values()).isfinite(), "NaN stayed")
        return {"path": str(ours.hardware), "largest_relative_gap_in_loss": gap}

    def train_base(self):
        """Stopped halfway by Ctrl-C, and resumed; then its vocoder is adapted."""
        config, batch = (
            self.config("base", vocoder={"adapt": 0.9 if self.quick else 0.1}),
            AcousticTask.batch,
        )

        def interrupted(task, step):
            if step == self.steps // 2:
                signal.raise_signal(signal.SIGINT)
            return batch(task, step)

        try:
            with mock.patch.object(AcousticTask, "batch", interrupted):
                train(self.store, self.work / "base", config)
            require(False, "it was not stopped")
        except KeyboardInterrupt:
            return self._trained("base", config)

    def train_paper(self):
        """Then extended by a step on the CPU."""
        found = self._trained("paper", self.config("paper", vocoder={"adapt": 0}))
        more = {"steps": self.steps + 1, "device": "cpu", "batch_frames": 64}
        result = train(self.store, self.work / "paper", load_config(None, {"train": more}))
        require(result.steps == self.steps + 1, "it did not go on")
        return found

    def _trained(self, name, config):
        result = train(self.store, self.work / name, config)
        first, last = (row["validation_loss"] for row in (result.history[0], result.history[-1]))
        require(result.steps == self.steps and last < first, f"it did not learn: {result.history}")
        return {"path": result.hardware, "psnr": result.history[-1]["psnr"]}

    def speak(self):
        """From the `base` run, on the CPU and on the device."""
        engine, clip = (
            TorchEngine(self.work / "base/voice.safetensors"),
            self.store.split("test")[0],
        )
        tokens = engine.info.clip_input(self.store, clip)[0]
        audio, mel = engine.speak(tokens, Controls())[:2]
        require(len(audio) == mel.shape[1] * MEL.hop and audio.std() > 1e-4, "no audio")
        mels = [
            engine.to(d).teacher_forced(self.store, clip, "prosody") for d in ("cpu", self.device)
        ]
        gap = float(abs(mels[0] - mels[1]).mean())
        require(
            gap < 0.02 and np.isfinite(engine.speak(tokens, Controls())[0]).all(), f"off by {gap}"
        )
        return {"seconds_of_audio": len(audio) / MEL.sample_rate, "mean_gap_in_mel": gap}

    def compare(self):
        config = self.config("small", train={"steps": self.steps // 4, "validations": 1})
        results = compare(self.store.folder, self.work / "study", config, ("none", "spe"), seeds=2)
        found = {name: arm["psnr"] for name, arm in results["arms"].items()}
        require(all(found.values()) and (self.work / "study/report.html").is_file(), f"{found}")
        return found

    def speed_of_base(self):
        return self._timed(self.task("base"), "base")

    def speed_of_paper(self):
        return {
            e: self._timed(self.task("paper", encoding=e), f"paper-{e}") for e in ("none", "spe")
        }

    def speed_of_the_vocoder(self):
        clips = self.store.split("train")
        task = VocoderTask("vocoder", self.store, self.config("base"), bundled_vocoder(), clips, {})
        return self._timed(task, "vocoder")

    def _timed(self, task, name):
        """As in a long run. The peak of memory includes the trial step and the corpus's mels."""
        if on_gpu := self.device.type == "cuda":
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        steps, frames = speed(task, LONG_RUN, self.seconds)
        found = {"path": str(task.hardware), "frames_per_second": round(frames)}
        found["milliseconds_a_step"] = round(1000 / steps, 2)
        if on_gpu:
            found["peak_gigabytes"] = round(torch.cuda.max_memory_reserved() / 1e9, 2)
        with torch.profiler.profile() as profile:
            task.step(task.batch(0)[0], 0, 0)
            task.hardware.synchronize()
        order = "self_device_time_total" if on_gpu else "self_cpu_time_total"
        table = profile.key_averages().table(order, row_limit=40, max_name_column_width=110)
        self.out.write_bytes(self.out.path / f"profile-{name}.txt", table.encode())
        return found

    def speed_of_peers(self):
        if self.quick:
            return "left out by --quick"
        hardware = Hardware.choose(self.config("paper").train)
        found = peer_speeds(self.store, hardware, batch=32, steps=12)
        return {name: speed if isinstance(speed, str) else round(speed) for name, speed in found}


PARTS = [name for name in vars(Checks) if name[0] != "_" and name not in ("config", "task")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--quick", action="store_true", help="tiny models, to check this script")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART")
    args = parser.parse_args()
    try:
        out, (device, why) = OutputFolder(args.out), choose_device(args.device)
        out.check([args.out / "gpu.json"])
    except UserError as error:
        sys.exit(f"error: {error}")
    results = {"version": 1, "device": why, "torch": torch.__version__, "cores": os.cpu_count()}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        checks = Checks(Path(work), out, device, args.quick)
        for name in args.only:
            began = time.monotonic()
            try:
                part = {"holds": True, "found": getattr(checks, name)()}
            except Exception as error:  # the other parts may still tell something
                traceback.print_exc()
                part = {"holds": False, "found": f"{type(error).__name__}: {error}"}
            results[name] = part | {"seconds": round(time.monotonic() - began, 1)}
            out.write_json(args.out / "gpu.json", results)
            print(f"{name}: {results[name]}", flush=True)
    return int(not all(results[name]["holds"] for name in args.only))


if __name__ == "__main__":
    sys.exit(main())
