"""Makes released.tar.xz. Run it in an empty folder, with a checkout of 37b85f7 on PYTHONPATH.

It replaces that checkout's bundled vocoder with a tiny one, so that the files stay small.
"""

import contextlib
import json
import os
import shutil
import signal
import tarfile
from pathlib import Path

import numpy as np
import soundfile

from fastspeech_spe import Voice
from fastspeech_spe.cli import main
from fastspeech_spe.files import bundled
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.vocoder import VocoderTask

TEXT = "The old man was there, and he said nothing."
CONFIG = """
preset: small
model: {width: 16, inner: 16, encoder_blocks: 1, decoder_blocks: 1, predictor_width: 8, dropout: 0}
head: {project: 4}
train: {steps: 40, batch_frames: 512, validations: 2, warmup: 2, device: cpu, precision: fp32}
vocoder: {width: 8, blocks: 2, batch_frames: 96, adapt: 0.5}
"""


def run(command, stop=None):
    """`stop` is the kind of task that is interrupted, after its 10th step."""
    batch = stop and stop.batch

    def interrupted(self, step, share):
        if step == 9:
            os.kill(os.getpid(), signal.SIGINT)
        return batch(self, step, share)

    if stop:
        stop.batch = interrupted
    assert main(command.split()) == (130 if stop else 0)
    if stop:
        stop.batch = batch


Path("tiny.yaml").write_text(CONFIG)
Path("recordings/wavs").mkdir(parents=True)
sample = bundled("data/sample")
rows = [line.split("|") for line in (sample / "metadata.csv").read_text().splitlines()]
rows = sorted(rows, key=lambda row: soundfile.info(sample / f"wavs/{row[0]}.ogg").frames)[:6]
Path("recordings/metadata.csv").write_text("".join("|".join(row) + "\n" for row in rows))
for name, *_ in rows:
    shutil.copy(sample / f"wavs/{name}.ogg", "recordings/wavs")

run("prepare recordings --out prepared")
run("train-vocoder prepared --out vocoder --config tiny.yaml")
shutil.copy("vocoder/vocoder.safetensors", bundled("data/weights"))
run("train-vocoder prepared --out vocoder-stopped --config tiny.yaml", VocoderTask)
run("train prepared --out finished --config tiny.yaml")
run("train prepared --out stopped --config tiny.yaml", AcousticTask)
run("train prepared --out stopped-adapting --config tiny.yaml", VocoderTask)
run("export finished --out voice.onnx")
run("compare prepared --out comparison --config tiny.yaml --encodings none,spe --seeds 2 --steps 4")

controls = {"speed": 1.2, "pitch": 2, "energy": -3, "seed": 5}
spoken = {
    "plain": Voice.load("finished").synthesize(TEXT),
    "controlled": Voice.load("finished").synthesize(TEXT, **controls),
    "onnx": Voice.load("voice.onnx").synthesize(TEXT, **controls),
    "vocoder": Voice.load("finished", vocoder="vocoder").synthesize(TEXT),
}
np.savez("spoken.npz", mel=spoken["plain"].mel, **{k: v.audio for k, v in spoken.items()})
main(["synthesize", TEXT, "--voice", "finished", "--out", "a.wav", "--timings", "times.json"])
with Path("evaluated.json").open("w") as file, contextlib.redirect_stdout(file):
    run("evaluate finished --json")

index = json.loads(Path("prepared/corpus.json").read_text())
index["source"]["request"]["corpus"] = "recordings"  # not this machine's path
Path("prepared/corpus.json").write_text(json.dumps(index))
for path in Path("comparison/runs").glob("*/*/run.json"):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"corpus": "../../../../prepared"}))
    path.with_name("acoustic.pt").unlink()
left_out = ("tensorboard", ".lock", ".previous.pt", "a.wav", "report.html", ".tar.xz")
with tarfile.open("released.tar.xz", "w:xz", preset=9) as tar:
    for path in sorted(Path().rglob("*")):
        if path.is_file() and not any(part in str(path) for part in left_out):
            tar.add(path)
