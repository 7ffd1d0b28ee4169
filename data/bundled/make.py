"""Make the bundled voice, with its vocoder, and put it in data/weights.

    python data/bundled/make.py --nltk NLTK_DATA/corpora --ljspeech LJSpeech-1.1/metadata.csv \\
        --real REAL_CLIPS --voices kokoro-js/voices --work runs/bundled

docs/model-card.md says where each comes from. It wants a GPU. Run it again to resume.
"""

import argparse
import json
import runpy
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import teacher
from store import build_store, clip_path

from fastspeech_spe.config import MEL, load_config
from fastspeech_spe.devices import pick_device
from fastspeech_spe.store import Store, is_store
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.loop import fit
from fastspeech_spe.training.run import train
from fastspeech_spe.training.vocoder import VocoderTask
from fastspeech_spe.vocoders import VOCODER_FILE
from fastspeech_spe.vocoders.source_filter import SourceFilter, VocoderShape
from fastspeech_spe.voice.networks import Networks
from fastspeech_spe.weights import read_weights, write_weights

HERE = Path(__file__).parent
OFFERED = {"af_heart": "heart", "am_michael": "michael"}  # the teacher's voices, by our names
REAL, REAL_REPEATS = "ljspeech", 20  # the one real speaker counts for more than her minutes
ROUGH = {"train": {"steps": 600, "validations": 1}}


def write_script(work: Path, nltk: Path, ljspeech: Path, real: Path, vocabulary: dict) -> None:
    from script import script

    from fastspeech_spe.prepare import prepare

    lines, store = script(nltk, ljspeech, vocabulary), prepare(real, work / "real")
    (work / "clips").mkdir(exist_ok=True)
    for clip in store.clips:
        audio = store.audio(clip.frames)
        np.savez(clip_path(work / "clips", len(lines)), audio=audio, rate=MEL.sample_rate)
        tokens = [store.inventory[i] for i in store.tokens[clip.tokens]]
        lines.append({"speaker": REAL, "id": clip.id, "text": clip.text, "tokens": tokens})
    (work / "script.json").write_text(json.dumps(lines))


def render(lines: list[dict], clips: Path, reader: teacher.Teacher, voices: Path) -> None:
    missing = [n for n in range(len(lines)) if not clip_path(clips, n).exists()]
    speakers = {lines[n]["speaker"] for n in missing}
    styles = {name: teacher.read_styles(voices, name) for name in speakers}
    for index, audio in reader.speak(
        [(lines[n]["said"], styles[lines[n]["speaker"]]) for n in missing]
    ):
        np.savez(clips / "part.npz", audio=audio.astype(np.float16), rate=teacher.RATE)
        (clips / "part.npz").replace(clip_path(clips, missing[index]))


def predictions(store: Store, run: Path, clips: list) -> dict[str, np.ndarray]:
    task = AcousticTask(store, Networks.read(run / "voice.safetensors"))
    task.model.eval()
    mels = task.predict(clips, true_prosody=True)
    return {clip.id: mel.half().numpy() for clip, mel in zip(clips, mels, strict=True)}


def train_vocoder(store: Store, work: Path) -> None:
    """For any voice: it reads real mels, the model's, and those of a barely trained model."""
    config, clips = load_config(HERE / "vocoder.yaml"), store.split("train")
    real = [clip for clip in clips if store.speakers[clip.speaker] == REAL]
    mels = predictions(store, work / "model", clips) | predictions(
        store, work / "rough", clips[::2]
    )
    shape = VocoderShape(config.vocoder.width, config.vocoder.blocks)
    vocoder = SourceFilter.new(shape, store.filter_bank)
    task = VocoderTask("vocoder", store, config, vocoder, clips + REAL_REPEATS * real, mels)
    fit(task, Length.of(config.train, task.steps_per_epoch), work / VOCODER_FILE, "last")


def install(work: Path, path: Path) -> None:
    """With the offered speakers alone, and in half precision."""
    info, model, _ = Networks.read(work / "model/voice.safetensors")
    rows = [info.speakers.index(name) for name in OFFERED]
    statistics = replace(info.statistics, pitch=[info.statistics.pitch[row] for row in rows])
    model.speaker.weight.data = model.speaker.weight[rows]
    info = replace(info, speakers=list(OFFERED.values()), statistics=statistics)
    Networks(info, model, SourceFilter.stored(*read_weights(work / VOCODER_FILE))).save(path)
    header, arrays = read_weights(path)
    write_weights(path, header, {name: array.astype(np.float16) for name, array in arrays.items()})
    runpy.run_path(str(HERE.parent / "make_graphs.py"), run_name="__main__")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("nltk", "ljspeech", "real", "voices", "work"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    args = parser.parse_args()
    work = args.work
    if not is_store(work / "corpus"):
        weights, vocabulary = teacher.download()
        if not (work / "script.json").exists():
            write_script(work, args.nltk, args.ljspeech, args.real, vocabulary)
        lines = json.loads((work / "script.json").read_text())
        reader = teacher.Teacher(weights, vocabulary, str(pick_device()))
        render(lines, work / "clips", reader, args.voices)
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            build_store(lines, work / "clips", work / "corpus", pool)
    store = Store(work / "corpus")
    train(store, work / "model", load_config(HERE / "voice.yaml"), keep="last")
    train(store, work / "rough", load_config("small", ROUGH))
    train_vocoder(store, work)
    install(work, HERE.parent / "weights/voice.safetensors")


if __name__ == "__main__":
    main()
