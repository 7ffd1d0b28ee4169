import importlib.util
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from fastspeech_spe.audio import read_audio, resample, write_audio
from fastspeech_spe.cli import main
from fastspeech_spe.metrics import judges, word_errors
from fastspeech_spe.study.systems import short_names

AWKWARD = "_a&b|$x^$ <i>#1"


@pytest.fixture
def systems(score, corpus):
    """Beside `corpus`: a faint and a loud hiss on its clips. The second system lacks one."""
    random = np.random.default_rng(0)
    for number in range(1, 5):
        audio = read_audio(corpus / "wavs" / f"a{number}.ogg") / 2
        for name, level in (("faint", 0.0002), (AWKWARD, 0.002))[: 1 + (number > 1)]:
            write_audio(f"{name}/a{number}.wav", audio + random.normal(0, level, len(audio)))


def test_systems_are_scored_alike_and_their_differences_tested(score, systems):
    found, alone = score("corpus", "faint", AWKWARD), score("corpus", AWKWARD)
    assert found["unmatched"] == ["a1", "a5", "a6"]
    assert found["arms"][AWKWARD]["runs"][0]["utterances"] == alone["utterances"]
    assert found["psnr"] == found["arms"]["faint"]["psnr"] > alone["psnr"]
    row = found["differences"][0]
    assert (row["arm"], row["against"], row["verdict"]) == (AWKWARD, "faint", "worse")
    expected = stats.ttest_rel(*([u["psnr"] for u in one["utterances"]] for one in (alone, found)))
    assert (row["low"], row["high"]) == pytest.approx(tuple(expected.confidence_interval()))


def test_the_report_and_tables_keep_names_as_text_and_no_path(score, systems, tmp_path):
    found = score(*(str(tmp_path / name) for name in ("corpus", "faint", AWKWARD)), "--out=first")
    texts = {path.name: path.read_text("utf-8") for path in Path("first").glob("[rt]*")}
    assert len(texts) == 5
    assert not any(tmp_path.name in text for text in texts.values())
    assert texts["report.html"].count("<audio") == 9
    assert "<i>#1" not in texts["report.html"]
    assert (
        r"| \_a\&b\|\$x^\$ \<i\>#1 | " + f"{found['arms'][AWKWARD]['psnr']:.3f}"
        in texts["tables.md"]
    )
    assert r"\_a\&b$|$\$x\textasciicircum{}\$ $<$i$>$\#1" in texts["tables.tex"]
    results = json.loads(texts["results.json"])
    assert f"a2|{results['texts']['a2']}\n" in Path("corpus/metadata.csv").read_text("utf-8")

    assert main(shlex.split(results["command"])[1:]) == main(["report", "scores"]) == 0
    assert Path("scores/report.html").read_text("utf-8") == texts["report.html"]
    if shutil.which("pdflatex"):
        paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        paper += r"\input{first/tables}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", paper], check=True, capture_output=True)


def test_one_pair_of_log_mels_gets_a_report_that_spares_other_files(score):
    np.save("a.npy", np.random.default_rng(0).normal(-5, 1, (80, 30)))
    assert score("a.npy", "a.npy", "--out=.")["ssim"] == 1
    assert "<audio" not in Path("report.html").read_text("utf-8")
    Path("tables.md").write_text("mine")
    assert "would be overwritten" in score("a.npy", "a.npy", "--out=.")
    assert "named twice" in score("a.npy", "a.npy", "./a.npy")


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("x/a x/b", "a b"),
        ("x/a/out x/b/out x/c", "a/out b/out c"),
        ("x/a/wavs x/b.wav", "a/wavs b.wav"),
        ("ann/a.wav ann/out/a.wav", "a.wav out/a.wav"),
        ("x/a x/../x/a", "a a"),
    ],
)
def test_a_system_s_name_is_as_short_as_tells_it_apart(paths, names):
    assert short_names(paths.split()) == names.split()


def test_judges_hear_each_file_trimmed_with_its_own_text(score, systems, stopwatch, monkeypatch):
    class HearsOneWord:
        name = "one word"

        def __init__(self, language):
            assert language == "es"

        def hear(self, text, audio, sample_rate):
            return word_errors(text, text.split()[0])

    monkeypatch.setattr(judges, "Judge", HearsOneWord)
    Path("corpus/metadata.csv").write_text(
        "".join(f"{'sí ' * n}|a{n}\n" for n in range(1, 7)), "utf-8"
    )
    write_audio("faint/a1.wav", np.pad(read_audio("corpus/wavs/a1.ogg"), 3 * 22050))
    flags = "--wer", "--naturalness", "--language=es", "--columns=text,id"
    found = score("corpus", "faint", *flags)
    assert found["wer"] == found["recordings"]["wer"] == pytest.approx(6 / 10)
    assert found["quality"] == pytest.approx(found["recordings"]["quality"], abs=0.1)
    assert "must be a corpus" in score("faint", "corpus", *flags)
    np.save("a.npy", np.zeros((80, 9)))
    assert "judges need audio" in score("faint/a1.wav", "a.npy", "--naturalness")


@pytest.mark.skipif(not importlib.util.find_spec("resemblyzer"), reason="needs its extra")
def test_a_speaker_is_nearer_to_herself_than_to_a_deeper_voice(score, tiny_corpus):
    first, second = map(str, sorted((tiny_corpus / "wavs").iterdir())[:2])
    write_audio("deep.wav", resample(read_audio(second), 22050, 33000))
    arms = score(first, first, second, "deep.wav", "--similarity")["arms"]
    same, other, deep = (arm["speaker_similarity"] for arm in arms.values())
    assert same == pytest.approx(1, abs=1e-4)
    assert other > deep + 0.15


def test_scoring_and_its_report_load_no_torch(systems):
    code = "import sys; from fastspeech_spe.cli import main;"
    command = ["score", "corpus/wavs/a1.ogg", "faint/a1.wav", "--out=out"]
    subprocess.run(
        [sys.executable, "-c", code + "sys.exit(main() or 'torch' in sys.modules)", *command],
        check=True,
    )
    assert Path("out/report.html").is_file()
