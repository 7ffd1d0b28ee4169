import io
import json

import pytest

from fastspeech_spe.cli import main
from fastspeech_spe.training.run import train


@pytest.fixture
def phonemize(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capsys.readouterr()
        assert main(["phonemize", *arguments]) == status
        return " ".join(capsys.readouterr()[bool(status)].split())

    return run


def test_words_phones_and_pauses(phonemize, tmp_path):
    (tmp_path / "words.txt").write_text("gif JH IH1 F\n")
    assert phonemize("2 GIF [pause 1] blorf", "--lexicon", "words.txt") == (
        "two T UW1 gif, JH IH1 F (pause 1 s) blorf. B L AO1 R F (guessed)"
    )
    (words,) = json.loads(phonemize("Да", "--set", "data.language=other", "--json"))["pieces"]
    assert [word["tokens"] for word in words] == [["д", "а"]]
    assert "nothing to speak" in phonemize("...", status=1)


def test_a_file_and_standard_input(phonemize, tmp_path, monkeypatch):
    data = "\ufeffA café.\r\n".encode()
    (tmp_path / "text.txt").write_bytes(data)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert phonemize("--file", "text.txt") == phonemize("-") == phonemize("A café.")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9")))
    assert "not UTF-8" in phonemize("-", status=1)


def test_a_lexicon_of_phones_for_a_language_with_no_rules(phonemize, tmp_path):
    (tmp_path / "words.txt").write_text("да D AA1\n", "utf-8")
    settings = "--set", "data.language=other", "--lexicon", "words.txt"
    assert phonemize("Да", *settings) == "да. D AA1"
    assert "'нет' has no English phones" in phonemize("Нет", *settings, status=1)


def test_a_voice_reads_with_its_own_lexicon(phonemize, corpus, tiny_config, tmp_path):
    (tmp_path / "words.txt").write_text("Zed T IY1\n")
    train(corpus, "run", tiny_config.with_settings({"data.lexicon": "words.txt", "train.steps": 1}))
    assert phonemize("Zed zed", "--voice", "run") == "zed T IY1 zed. Z EH1 D"
    assert "own settings" in phonemize("a", "--voice=run", "--set=data.language=de", status=1)
