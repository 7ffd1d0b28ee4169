import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from fastspeech_spe.audio import log_mel, read_audio, resample
from fastspeech_spe.cli import main
from fastspeech_spe.config import DataConfig
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled
from fastspeech_spe.prepare import open_corpus, prepare
from fastspeech_spe.prepare.opening import locate
from fastspeech_spe.store import SPLITS, Store
from fastspeech_spe.tokens import PAUSES
from fastspeech_spe.training.run import train


def rows(corpus):
    lines = (corpus / "metadata.csv").read_text(encoding="utf-8").splitlines()
    return {line.split("|")[0]: line.split("|")[-1] for line in lines}


def save(corpus, texts):
    (corpus / "metadata.csv").write_text("".join(f"{n}|{t}\n" for n, t in texts.items()), "utf-8")


def reasons(clips):
    return {clip["id"]: clip["reason"] for clip in clips}


def test_the_arrays_of_a_store_agree(tiny_store):
    assert all(tiny_store.split(name) for name in SPLITS)
    for clip in tiny_store.clips:
        audio, durations = tiny_store.audio(clip.frames), tiny_store.durations[clip.tokens]
        assert np.abs(audio).max() == pytest.approx(0.95, abs=1e-4)
        np.testing.assert_allclose(log_mel(audio), tiny_store.clip_mel(clip), atol=5e-3)
        assert durations.sum() == clip.n_frames == len(audio) / 256
        assert (durations[tiny_store.tokens[clip.tokens] >= len(PAUSES)] > 0).all()
    # The alignment and the pitch track know nothing of each other.
    heard = np.array(tiny_store.labels)[np.repeat(tiny_store.tokens, tiny_store.durations)]
    assert (tiny_store.pitch[np.char.endswith(heard, "1")] > 0).mean() > 0.85
    assert (tiny_store.pitch[heard == "S"] > 0).mean() < 0.35


def test_bad_clips_are_named_and_the_rest_goes_on(corpus, tmp_path, capsys):
    texts, speech = rows(corpus), read_audio(corpus / "wavs/a1.ogg")
    speech /= np.abs(speech).max()
    skipped = {
        "empty": (speech[:0], "empty"),
        "silent": (0 * speech, "silent"),
        "tiny": (speech[5000:5220], "220 samples"),
        "nan": (np.append(speech, np.nan), "NaN"),
        "hurried": (speech[5000:9400], "too little"),
        "long": (np.resize(speech, 70 * 22050), "the limit is 60 s"),
        "endless": (np.resize(speech, 300 * 22050), "300 s"),
        "wordless": (speech, "cannot be spoken"),
    }
    flagged = {"loud": (np.clip(8 * speech, -1, 1), "clipped"), "faint": (speech / 300, "silent")}
    padded = {"padded": (np.pad(speech / 20, 256 * 300), "")}
    for name, (audio, _) in (skipped | flagged | padded).items():
        soundfile.write(corpus / f"wavs/{name}.wav", audio, 22050, "FLOAT")
        texts[name] = "... !" if name == "wordless" else texts["a1"]
    save(corpus, texts)
    assert main(["prepare", str(corpus), "--out", str(tmp_path / "out"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["utterances"] == 9
    for key, expected in (("skipped", skipped), ("flagged", flagged)):
        found = reasons(report[key])
        assert all(why in found[name] for name, (_, why) in expected.items())
    assert "padded" not in found
    store = Store(tmp_path / "out")
    plain, evened = (store.clip_mel(c) for c in store.clips if c.id in ("a1", "padded"))
    assert abs(plain.shape[1] - evened.shape[1]) <= 6 and abs(plain.max() - evened.max()) < 0.01


def test_swapped_transcripts_are_flagged_and_set_aside(tmp_path, capsys):
    texts = dict(list(rows(bundled("data/sample")).items())[:40])
    first, second = sorted(texts, key=lambda name: len(texts[name]))[20:22]  # alike in length
    shutil.copytree(bundled("data/sample/wavs"), tmp_path / "wavs")
    save(tmp_path, texts | {first: texts[second], second: texts[first]})
    assert main(["prepare", str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    store, shown = Store(tmp_path / "out"), capsys.readouterr().out
    assert reasons(store.report["flagged"]).keys() == {first, second}
    assert {clip.id for clip in store.clips if clip.split not in SPLITS} == {first, second}
    assert all(part in shown for part in ("40 clips", "2 set aside", "39 phones", f"{first}: its"))


@pytest.mark.parametrize(
    ("count", "wrong", "reason"),
    [
        (32, lambda texts: texts[::-1], "mixed up"),
        (4, lambda texts: texts[:1] * 4, "alike"),
        (4, lambda _: ["Ann Lee", "Bob Day", "Ann Lee", "Eve Roe"], "cannot fit"),
    ],
)
def test_transcripts_that_are_wrong_as_a_whole_stop_training(
    tiny_config, tmp_path, count, wrong, reason
):
    texts = dict(list(rows(bundled("data/sample")).items())[:count])
    ranked = sorted(texts, key=lambda name: len(texts[name]))
    (tmp_path / "wavs").symlink_to(bundled("data/sample/wavs"))
    save(tmp_path, dict(zip(ranked, wrong([texts[name] for name in ranked]), strict=True)))
    store = prepare(tmp_path, tmp_path / "out")
    assert [reason in clip["reason"] for clip in store.report["flagged"]] == [True] * count
    with pytest.raises(UserError, match=f"(?s){reason}.*Read metadata.csv as id,text"):
        train(store, tmp_path / "run", tiny_config)
    assert not list(tmp_path.glob("run/*.pt"))


def test_the_report_begins_with_how_the_list_was_read(corpus, tmp_path, capsys):
    texts, command = rows(corpus), ["prepare", str(corpus), "--out", str(tmp_path / "out")]
    save(corpus, {name: f"{text}|en|ann" for name, text in texts.items()})
    assert main(command) == 1
    assert "--columns id,text,_,speaker" in capsys.readouterr().err
    assert main([*command, "--columns", "id,text,_,speaker"]) == 0
    assert capsys.readouterr().out.splitlines()[:2] == [
        "Read metadata.csv as id,text,_,speaker",
        f"  metadata.csv, line 1: id a1, speaker ann, text: {texts['a1']}",
    ]
    assert open_corpus(tmp_path / "out", tmp_path / "work").folder == tmp_path / "out"


def test_a_split_column_decides_and_capitals_are_read_as_words(corpus, tmp_path):
    splits = ["test", "test", "val", "train", "train", ""]
    lines = [
        f"{n}|WHO {t.upper()}|{s}" for (n, t), s in zip(rows(corpus).items(), splits, strict=True)
    ]
    (corpus / "metadata.csv").write_text("\n".join(["file|text|split", *lines]))
    clips = prepare(corpus, tmp_path / "out").clips
    assert [clip.split for clip in clips] == ["test", "test", "validation", *["train"] * 3]
    assert {clip.words[0] for clip in clips} == {"who"}


@pytest.mark.skipif(sys.platform != "linux", reason="other disks take only Unicode names")
def test_names_that_are_not_utf8(corpus, tmp_path, capsys):
    root = tmp_path / os.fsdecode(b"donn\xe9es")
    for number, (name, text) in enumerate(rows(corpus).items()):
        path = root / os.fsdecode(b"Jos\xe9" if number % 2 else b"ann") / f"caf\udce9{name}.ogg"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(corpus / f"wavs/{name}.ogg", path)
        path.with_suffix(".txt").write_text(text, "utf-8")
    assert main(["prepare", str(root), "--out", str(root / "out"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["utterances"] == 6
    assert open_corpus(root / "out", tmp_path / "work").speakers == ["Jos\ufffd", "ann"]
    assert capsys.readouterr().err == ""


def test_the_fingerprint_depends_on_content_alone(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "copy", copy_function=shutil.copy)
    save(copy, {f"wavs/{name}.ogg": text for name, text in reversed(rows(corpus).items())})
    assert prepare(corpus, tmp_path / "a").fingerprint == prepare(copy, copy).fingerprint
    assert prepare(copy, copy).fingerprint == Store(tmp_path / "a").fingerprint


def test_a_store_is_rebuilt_when_anything_changes_and_only_then(corpus, tmp_path):
    work, lexicon = tmp_path / "work", tmp_path / "words.txt"
    seen = [open_corpus(corpus, work).fingerprint]
    written = (work / "mel.bin").stat().st_mtime_ns
    os.utime(corpus / "wavs/a1.ogg")
    open_corpus(corpus, work)
    assert (work / "mel.bin").stat().st_mtime_ns == written

    save(corpus, rows(corpus) | {"a2": "Well, " + rows(corpus)["a2"]})
    seen.append(open_corpus(corpus, work).fingerprint)
    speech, clip = read_audio(corpus / "wavs/a1.ogg"), corpus / "wavs/a1.wav"
    for audio in (speech, -speech):  # the same size and time
        soundfile.write(clip, audio, 22050)
        os.utime(clip, (0, 0))
        seen.append(open_corpus(corpus, work).fingerprint)
    for phones in ("W EH1 L", "W IY1 L"):
        lexicon.write_text(f"well {phones}\n")
        seen.append(open_corpus(corpus, work, DataConfig(lexicon=str(lexicon))).fingerprint)
    seen.append(open_corpus(corpus, work, DataConfig(tokens="characters")).fingerprint)
    (work / "pitch.bin").unlink()
    (work / ".preparing").mkdir()  # as a killed run leaves it
    (work / ".preparing/mel.bin").write_text("half")
    assert open_corpus(corpus, work, DataConfig(tokens="characters")).fingerprint == seen[-1]
    assert len(set(seen)) == 7


def test_a_prepared_folder_is_used_as_it_is_unless_it_is_stale(corpus, tmp_path):
    out = prepare(corpus, tmp_path / "out").folder
    assert open_corpus(out, tmp_path / "work").folder == out
    with pytest.raises(UserError, match=r"data\.tokens=phones, not characters"):
        open_corpus(out, tmp_path / "work", DataConfig(tokens="characters"))
    save(corpus, rows(corpus) | {"a1": "Well, " + rows(corpus)["a1"]})
    assert open_corpus(out, tmp_path / "work").clips[0].text.startswith("Well, ")
    shutil.rmtree(corpus)
    assert open_corpus(out, tmp_path / "work").folder == out


def test_opening_a_prepared_folder_needs_no_audio_or_text_library(tiny_store, tmp_path):
    blocked = "librosa soundfile soxr numba scipy torch praatio unidecode fastspeech_spe.text"
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({blocked.split()}))\n"
        "from fastspeech_spe.prepare import open_corpus\n"
        "print(open_corpus(*sys.argv[1:]).fingerprint)"
    )
    found = subprocess.check_output([sys.executable, "-c", code, tiny_store.folder, tmp_path])
    assert found.decode().strip() == tiny_store.fingerprint


def test_each_speaker_has_their_own_pitch_range(corpus, tmp_path):
    for name, text in rows(corpus).items():
        for speaker, rate in (("high", 22050), ("low", 11025)):  # an octave down
            path = tmp_path / "two" / speaker / f"{name}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, resample(read_audio(corpus / f"wavs/{name}.ogg"), rate), 22050)
            path.with_suffix(".txt").write_text(text, "utf-8")
    store = prepare(tmp_path / "two", tmp_path / "out")
    assert store.speakers == ["high", "low"]
    owners = np.repeat([c.speaker for c in store.clips], [c.n_frames for c in store.clips])
    high, low = (np.median(store.pitch[(owners == i) & (store.pitch > 0)]) for i in (0, 1))
    assert high / low == pytest.approx(2, rel=0.04)
    tops = [own["pitch_range"][1] for own in store.report["speakers"].values()]
    assert tops[0] / tops[1] == pytest.approx(2, rel=0.1)


def test_another_alphabet_gets_characters_by_default(corpus, tmp_path):
    cyrillic = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопкрстуввхыз")
    save(corpus, {name: text.lower().translate(cyrillic) for name, text in rows(corpus).items()})
    store = open_corpus(prepare(corpus, tmp_path / "out").folder, tmp_path / "work")
    assert (store.token_kind, store.language, len(store.clips)) == ("characters", "other", 6)
    assert "т" in store.inventory and "t" not in store.inventory


def test_one_clip_is_a_corpus(corpus, tmp_path):
    save(corpus, {"a1": rows(corpus)["a1"]})
    assert [clip.split for clip in prepare(corpus, tmp_path / "out").clips] == ["train"]


def test_the_users_own_splits(corpus, tmp_path):
    def splits(**lists):
        for name, content in lists.items():
            (tmp_path / f"{name}.txt").write_text(content, "utf-8")
        store = prepare(corpus, tmp_path / "out", splits=tmp_path)
        return {s: [clip.id for clip in store.split(s)] for s in SPLITS}, store.report["skipped"]

    found, _ = splits(test="\ufeffa1\r\nwavs/a2.ogg|Its text.\r\n")
    assert found["test"] == ["a1", "a2"] and len(found["validation"]) == 1
    found, skipped = splits(val="a3\n", train="a4\na5\nb7\n")
    assert found == {"train": ["a4", "a5"], "validation": ["a3"], "test": ["a1", "a2"]}
    assert reasons(skipped).keys() == {"a6", "b7"}
    with pytest.raises(UserError, match="line 2: a1 is also in the test list"):
        splits(train="a4\na1\n")


def test_the_name_sample_is_the_bundled_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample").mkdir()  # as `--out sample` leaves it
    assert locate("sample") == bundled("data/sample")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere --out out", "nowhere does not exist"),
        ("empty --out out", "no usable clip"),
        ("corpus/wavs/a1.ogg --out out", "one recording"),
        ("corpus --out corpus/metadata.csv", "is a file"),
        ("corpus --out out --splits empty", "needs train.txt"),
        ("corpus --out out --durations empty", "no usable ID.TextGrid"),
        ("corpus --out out --set data.lexicon=gone", "data.lexicon"),
    ],
)
def test_mistakes_get_a_message(corpus, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    assert main(["prepare", *arguments.split()]) == 1
    assert message in capsys.readouterr().err


def test_a_killed_prepare_leaves_nothing_usable_and_starts_cleanly(corpus, tmp_path):
    code = (
        "import os, sys\nfrom fastspeech_spe.prepare import build, prepare\n"
        "build._pitch_ranges = lambda *_: os._exit(9)\nprepare(*sys.argv[1:])"
    )
    out = tmp_path / "out"
    assert subprocess.run([sys.executable, "-c", code, corpus, out]).returncode == 9
    with pytest.raises(UserError, match="unfinished"):
        open_corpus(out, tmp_path / "work")
    assert prepare(corpus, out).fingerprint == prepare(corpus, tmp_path / "whole").fingerprint
