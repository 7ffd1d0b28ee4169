import csv
import json
import shutil

import numpy as np
import pytest

from fastspeech_spe.audio import log_mel
from fastspeech_spe.cli import main
from fastspeech_spe.study import charts, report
from fastspeech_spe.study.examples import example_ids, pack_take, unpack_mel

AWKWARD = '=1+1, "<b id=x>bold</b>" & {{ 7 }} $x^$ café'


@pytest.fixture(scope="module")
def redrawn(finished, tmp_path_factory):
    """The report drawn from a lone results.json, in which every transcript is awkward."""
    out, results = (
        tmp_path_factory.mktemp("redrawn"),
        json.loads((finished / "results.json").read_bytes()),
    )
    results["texts"] = dict.fromkeys(results["texts"], AWKWARD)
    (out / "results.json").write_text(json.dumps(results))
    assert main(["report", str(out)]) == 0
    return out


def test_a_redrawn_report_is_the_same(finished, tmp_path):
    assert main(["report", shutil.copy(finished / "results.json", tmp_path)]) == 0
    for name in ("report.html", "results.csv", "tables.md", "tables.tex"):
        assert (tmp_path / name).read_bytes() == (finished / name).read_bytes()


def test_a_report_replaces_only_its_own_files(finished, tmp_path, capsys):
    (tmp_path / "tables.tex").write_text("mine")
    assert main(["report", str(finished), "--out", str(tmp_path)]) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_speed_is_shown_only_as_a_range(finished, monkeypatch):
    monkeypatch.setattr(charts, "_svg", lambda _: b"")
    results = json.loads((finished / "results.json").read_bytes())
    for run, speed in zip(results["arms"]["spe"]["runs"], (2500, 1000), strict=True):
        run["frames_per_second"] = speed
    assert "1,000\u00a0to 2,500" in report._page(results)
    assert "frames a second" not in report._page(results | {"seeds": [0]})


def test_a_spectrogram_s_ticks_stand_where_they_should():
    assert charts.time_ticks(round(4.5 * 22050 / 256))["2"] == pytest.approx(2 / 4.5, abs=0.002)
    for label, height in charts.frequency_ticks().items():
        tone = np.sin(2 * np.pi * 1000 * float(label) * np.arange(4096) / 22050)
        assert abs(log_mel(tone)[:, 8].argmax() + 0.5 - 80 * height) < 1


def test_transcripts_stay_text(redrawn):
    assert "<b id=x>" not in (redrawn / "report.html").read_text(encoding="utf-8")
    with (redrawn / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["text"] for row in csv.DictReader(file)} == {f"'{AWKWARD}"}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "format version 2"), ({"arms": {}}, "damaged"), ({"texts": 3}, "damaged")],
)
def test_results_that_cannot_be_drawn_are_named(finished, tmp_path, capsys, change, message):
    results = json.loads((finished / "results.json").read_bytes())
    (tmp_path / "results.json").write_text(json.dumps(results | change))
    assert main(["report", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "report.html").exists()


def test_examples_go_by_length_and_keep_their_mel(tiny_store):
    clips = tiny_store.clips[:8]
    lengths = {clip.id: clip.n_frames for clip in clips}
    assert [lengths[name] for name in example_ids(lengths)] == sorted(lengths.values())[2::2]
    assert example_ids(dict(reversed(lengths.items()))) == example_ids(lengths)
    mel = tiny_store.clip_mel(clips[0])
    take = pack_take(mel, tiny_store.audio(clips[0].frames))
    np.testing.assert_allclose(unpack_mel(take), mel, atol=0.027)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_offline_wide_and_narrow(redrawn):
    playwright = pytest.importorskip("playwright.sync_api")
    address, requests = (redrawn / "report.html").as_uri(), []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert "spe" in page.inner_text("h1")
        assert AWKWARD in page.inner_text("h3")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert page.locator("audio").count() == 4 * page.locator("h3").count()
        page.wait_for_function("[...document.querySelectorAll('audio')].every(a => a.duration > 1)")
        assert page.locator("img[alt='Validation mel loss by step']").is_visible()
        page.click("h1")  # a page may play only once it has been touched
        playing = """async () => {
            const players = [...document.querySelectorAll('audio')].slice(0, 2);
            for (const player of players) await player.play();
            return players.map(player => !player.paused);
        }"""
        assert page.evaluate(playing) == [False, True]
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
