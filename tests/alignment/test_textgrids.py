import hashlib
import json

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from fastspeech_spe.audio import read_audio, resample
from fastspeech_spe.cli import main
from fastspeech_spe.config import DataConfig
from fastspeech_spe.errors import UserError
from fastspeech_spe.prepare import align, prepare


def tiers(path):
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True)
    return {tier.name: tier.entries for tier in grid.tiers}


def test_textgrids_are_in_the_original_files_time(corpus, tmp_path):
    speech = read_audio(corpus / "wavs/a1.ogg")
    soundfile.write(corpus / "wavs/late.wav", resample(np.pad(speech, 44100), 22050, 48000), 48000)
    lines = (corpus / "metadata.csv").read_text("utf-8")
    lines += f"late|{lines.splitlines()[0][3:]}\n"
    (corpus / "metadata.csv").write_text(lines.replace("a2|", "a2|Well-known, "), "utf-8")
    assert main(["align", str(corpus), "--out", str(tmp_path / "grids")]) == 0
    plain, late, other = (tiers(tmp_path / f"grids/{n}.TextGrid") for n in ("a1", "late", "a2"))
    assert list(late) == ["words", "phones"]
    for tier in late.values():
        assert tier[0].label == tier[-1].label == "" and tier[0].start == 0
        assert tier[-1].end == pytest.approx(len(speech) / 22050 + 4, abs=1e-3)
    starts = [[word.start for word in grid["words"] if word.label] for grid in (plain, late)]
    assert np.median(np.subtract(starts[1], starts[0])) == pytest.approx(2, abs=0.012)
    assert [word.label for word in other["words"] if word.label][:2] == ["well", "known"]


@pytest.mark.parametrize("tokens", ["phones", "characters"])
def test_our_textgrids_give_back_our_durations(corpus, tmp_path, tokens):
    data = DataConfig(tokens=tokens)
    ours = prepare(corpus, tmp_path / "ours", data)
    align(ours.folder, tmp_path / "grids", data)
    again = prepare(corpus, tmp_path / "again", data, durations=tmp_path / "grids")
    assert again.fingerprint == ours.fingerprint and not again.report["flagged"]


def test_another_aligners_phones_and_times_are_taken(corpus, tmp_path):
    soundfile.write(corpus / "wavs/b1.wav", np.random.default_rng(0).normal(0, 0.1, 25600), 22050)
    with (corpus / "metadata.csv").open("a") as file:
        file.write("b1|Either, go!\n")
    frame, grid = 256 / 22050, textgrid.Textgrid()
    words = [(10, 40, "either"), (55, 90, "go")]
    phones = [(0, 10, "sil"), (10, 20, "AY1"), (20, 20.2, "DH"), (20.2, 40, "ER0"), (40, 55, "sp")]
    for name, spans in (("words", words), ("phones", [*phones, (55, 60, "G"), (60, 90, "OW1")])):
        spans = [(a * frame, b * frame, label) for a, b, label in spans]
        grid.addTier(textgrid.IntervalTier(f"ann - {name}", spans, 0, 100 * frame))
    path = tmp_path / "grids/ann/b1.TextGrid"
    path.parent.mkdir(parents=True)
    grid.save(str(path), "short_textgrid", includeBlankSpaces=True)
    path.write_text(path.read_text(), "utf-16")  # as Praat saves it
    (tmp_path / "grids/a1.TextGrid").write_text("not a TextGrid")
    store = prepare(corpus, tmp_path / "out", durations=tmp_path / "grids")
    rows = store.clips[-1].tokens
    assert "/".join(store.labels[i] for i in store.tokens[rows]) == "^/AY1/DH/ER0/,/G/OW1/!"
    assert store.durations[rows].tolist() == [10, 10, 1, 19, 15, 5, 30, 10]
    flagged = {clip["id"]: clip["reason"] for clip in store.report["flagged"]}
    assert "not readable" in flagged["a1"] and "missing" in flagged["a2"]


def test_a_corrected_textgrid_is_never_overwritten(corpus, tmp_path):
    align(corpus, tmp_path / "grids")
    align(corpus, tmp_path / "grids", DataConfig(tokens="characters"))  # ours may be replaced
    (tmp_path / "grids/a3.TextGrid").write_text("corrected")
    with pytest.raises(UserError, match=r"a3\.TextGrid was edited"):
        align(corpus, tmp_path / "grids")
    assert (tmp_path / "grids/a3.TextGrid").read_text() == "corrected"


def test_textgrids_that_an_earlier_release_wrote_are_still_ours(corpus, tmp_path):
    grids, store = tmp_path / "grids", prepare(corpus, tmp_path / "store")
    grids.mkdir()
    ledger = {"version": 1, "sha256": [hashlib.sha256(b"as written").hexdigest()]}
    (grids / ".aligned.json").write_text(json.dumps(ledger))
    (grids / "a1.TextGrid").write_text("as written")
    (grids / "a2.TextGrid").write_text("corrected")
    with pytest.raises(UserError, match=r"a2\.TextGrid was edited"):
        align(store.folder, grids)
    assert (grids / "a1.TextGrid").read_text() == "as written"
    (grids / "a2.TextGrid").unlink()
    align(store.folder, grids)
    assert tiers(grids / "a1.TextGrid")["phones"]


def test_a_path_in_a_list_writes_nothing_outside_the_output(corpus, tmp_path):
    (corpus / "wavs/a1.ogg").rename(tmp_path / "a1.ogg")
    (corpus / "wavs/a2.ogg").rename(tmp_path / "a2.ogg")
    lines = (corpus / "metadata.csv").read_text("utf-8").replace("a1|", "../a1|")
    (corpus / "metadata.csv").write_text(lines.replace("a2|", f"{tmp_path}/a2|"), "utf-8")
    before, out = set(tmp_path.rglob("*")), tmp_path / "grids"
    assert align(corpus, out)["utterances"] == 6
    assert {path.parent for path in set(tmp_path.rglob("*")) - before - {out}} == {out}
