import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from fastspeech_spe.audio import read_audio
from fastspeech_spe.cli import main
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.prepare import open_corpus
from fastspeech_spe.segment import listening, segment, sources, steps
from fastspeech_spe.training.run import run_store


@pytest.fixture(scope="module")
def cut(chapter, tmp_path_factory):
    out = tmp_path_factory.mktemp("clips")
    return out, segment(chapter[0], out)


def within(takes, stretch):
    start, end = float(stretch["start"]), float(stretch["end"])
    return [take for take in takes if start < (take.start + take.end) / 2 < end]


def test_clips_hold_what_was_read_and_nothing_else(chapter, cut, rows_of):
    studio, kept = chapter[1], []
    for row in rows_of(cut[0]):
        takes = within(studio.takes, row)
        assert row["text"] == " ".join(take.text for take in takes)
        # The sample's clips have under 0.25 s of silence at their ends.
        assert -0.2 < float(row["start"]) - takes[0].start < 0.25
        assert -0.25 < float(row["end"]) - takes[-1].end < 0.3
        assert 2 <= float(row["end"]) - float(row["start"]) <= 15
        assert (row["source"], row["text_from"]) == ("chapter.flac", "chapter.txt")
        kept += takes
    assert kept == studio.of_kind("read", "soft")


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("music", "noise or music"),
        ("introduction", "speech that is not in the text"),
        ("first try", "read again later"),
        ("guest", "another speaker or microphone"),
    ],
)
def test_what_is_left_out_is_placed_and_explained(chapter, cut, kind, reason):
    studio = chapter[1]
    stretches = [own for own in cut[1]["left_out"] if own["reason"] == reason]
    assert [take for own in stretches for take in within(studio.takes, own)] == studio.of_kind(kind)
    assert reason in (cut[0] / "report.txt").read_text("utf-8")


def test_the_skipped_paragraph_is_named_by_its_line(chapter, cut):
    (passage,) = cut[1]["unread"]
    assert passage["place"] == "chapter.txt, line 3"
    assert passage["text"] == " ".join(chapter[1].texts[8:12])


def test_a_clip_is_the_recording_at_its_stated_time_and_level(chapter, cut, rows_of):
    whole = read_audio(chapter[0])
    for row in rows_of(cut[0]):
        clip = read_audio(cut[0] / row["file_name"])
        start = round(float(row["start"]) / MEL.frame_seconds) * MEL.hop
        np.testing.assert_allclose(clip, whole[start : start + len(clip)], atol=1e-4)


def test_real_speech_with_an_introduction(shared, studio, tmp_path, rows_of):
    corpus = shared / "corpora/ljspeech-mini"
    rows = [row.split("|") for row in (corpus / "metadata.csv").read_text("utf-8").splitlines()]
    for name, text, _ in [rows[-1], *rows[:10]]:
        studio.add("read", read_audio(next(corpus.glob(f"wavs/{name}.*"))), text, pause=0.15)
    text = " ".join(take.text for take in studio.takes[1:])
    (tmp_path / "book.txt").write_text(text, "utf-8")
    segment(studio.save(tmp_path / "book.mp3"), tmp_path / "out")
    clips = rows_of(tmp_path / "out")
    assert " ".join(clip["text"] for clip in clips) == " ".join(text.split())
    assert float(clips[0]["start"]) == pytest.approx(studio.takes[1].start, abs=0.2)


def test_chapters_share_the_one_text_of_their_folder(studio, tmp_path, rows_of):
    for name, numbers in (("10.wav", range(4, 8)), ("2.wav", range(4))):
        studio.pieces = []
        studio.say("read", *numbers)
        studio.save(tmp_path / "book" / name)
    (tmp_path / "book/book.md").write_text("# A *book*\n\n" + " ".join(studio.texts[:8]), "utf-8")
    (tmp_path / "book/3.wav").write_bytes(b"not audio")
    record = segment(tmp_path / "book", tmp_path / "out")
    rows = rows_of(tmp_path / "out")
    for name, texts in (("2.wav", studio.texts[:4]), ("10.wav", studio.texts[4:8])):
        assert " ".join(row["text"] for row in rows if row["source"] == name) == " ".join(texts)
    assert [own["source"] for own in record["skipped"]] == ["3.wav"]


def test_a_faint_recording_is_found_and_turned_up(memo, studio, tmp_path, rows_of):
    soundfile.write(
        memo / "memo.wav", read_audio(memo / "memo.wav") / 500, MEL.sample_rate, "FLOAT"
    )
    segment(memo, tmp_path / "out")
    assert " ".join(row["text"] for row in rows_of(tmp_path / "out")) == " ".join(studio.texts[:8])
    peaks = [np.abs(read_audio(path)).max() for path in tmp_path.glob("out/wavs/*")]
    assert max(peaks) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("loop", ["", "Thank you. ", "你好，世界。"])
def test_another_text_gives_no_corpus(memo, studio, tmp_path, loop):
    (memo / "memo.txt").write_text(30 * loop or " ".join(studio.texts[30:60]), "utf-8")
    with pytest.raises(UserError, match="must be what was read"):
        segment(memo, tmp_path / "out")
    assert not (tmp_path / "out/metadata.csv").exists()


def test_an_interrupted_run_goes_on_and_corrections_are_kept(memo, monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    out = memo / "clips"  # among the recordings, where its clips must not be taken for more
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(steps, "work_out", interrupt)
        segment(memo, out)
    monkeypatch.setattr(listening, "analyse", interrupt)
    assert main(["segment", str(memo), "--out", str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["utterances"] == len(list(out.glob("wavs/*"))) > 4

    corrected = (out / "metadata.csv").read_bytes().replace(b".|", b"!|")
    (out / "metadata.csv").write_bytes(corrected)
    segment(memo, out)
    (memo / "memo.txt").write_text("Another text.")
    with pytest.raises(UserError, match=r"metadata\.csv was edited"):
        segment(memo, out)
    assert (out / "metadata.csv").read_bytes() == corrected


def test_limits_and_slips_are_refused_before_any_work(memo, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="holds the recordings"):
        segment(memo, memo)
    with pytest.raises(UserError, match="does not exist"):
        segment(memo / "gone.mp3", tmp_path / "out")
    monkeypatch.setattr(sources, "MOST_HOURS", 0.001)
    with pytest.raises(UserError, match="the limit is"):
        segment(memo, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_align_times_the_recording_as_it_is(memo, tmp_path):
    assert main(["align", str(memo), "--out", str(tmp_path / "grids")]) == 0
    assert [path.name for path in tmp_path.glob("grids/*.TextGrid")] == ["memo.TextGrid"]


def test_train_takes_a_recording_and_resumes(memo, tiny_yaml, tmp_path, capsys, rows_of):
    run = tmp_path / "run"
    command = ["train", str(memo), "--out", str(run), "--config", str(tiny_yaml), "--steps"]
    assert main([*command, "1"]) == 0
    assert capsys.readouterr().err.count("--init bundled will sound better") == 1
    store, rows = run_store(run), rows_of(run / "corpus/segments")
    assert len(store.clips) == len(rows)
    held_out = [Path(row["file_name"]).stem for row in rows if row["split"] == "test"]
    assert [clip.id for clip in store.split("test")] == held_out
    copy = shutil.copytree(store.folder, tmp_path / "copy")
    assert open_corpus(copy, tmp_path / "unused").folder == copy

    moved = Path(shutil.move(memo, tmp_path / "moved"))
    command[1] = str(moved)
    assert main([*command, "2"]) == 0
    assert "--init" not in capsys.readouterr().err
    (moved / "memo.txt").write_text("Another text.")
    assert main([*command, "3"]) != 0
    assert "another corpus" in capsys.readouterr().err
