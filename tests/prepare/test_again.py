"""A prepared folder, once its recordings, its settings or our code have changed."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from fastspeech_spe.cli import main
from fastspeech_spe.config import DataConfig
from fastspeech_spe.errors import UserError
from fastspeech_spe.prepare import open_corpus, prepare, request
from fastspeech_spe.store import Store
from fastspeech_spe.training.run import run_store, train


@pytest.fixture(autouse=True)
def here(corpus, tmp_path, monkeypatch):
    """Work beside the folder `corpus`, with a folder of splits and a lexicon."""
    monkeypatch.chdir(tmp_path)
    Path("splits").mkdir()
    Path("splits/test.txt").write_text("a1\na2\na3\n")
    Path("words.txt").write_text(f"{first_word()} Z UW1\n")


def first_word():
    return Path("corpus/metadata.csv").read_text("utf-8").split("|")[1].split()[0].lower()


def run(command):
    assert main(command.split()) == 0


def held_out(store):
    return [clip.id for clip in store.split("test")]


def first_phones(store):
    return [store.labels[token] for token in store.tokens[1:3]]


def add_recording():
    shutil.copy("corpus/wavs/a1.ogg", "corpus/wavs/b1.ogg")
    listed = Path("corpus/metadata.csv").read_text("utf-8")
    Path("corpus/metadata.csv").write_text(f"{listed}b{listed.splitlines()[0][1:]}\n", "utf-8")


def change_our_code(monkeypatch):
    monkeypatch.setattr(request, "code_digest", lambda *_: "edited")


def test_deleted_recordings_are_not_trained_on(capsys):
    prepare("corpus", "prepared")
    for number in range(2, 7):
        Path(f"corpus/wavs/a{number}.ogg").unlink()
    assert [clip.id for clip in open_corpus("prepared", "work").clips] == ["a1"]
    assert "prepared is out of date" in capsys.readouterr().err
    Path("corpus/wavs/a1.ogg").unlink()
    assert len(open_corpus("prepared", "work").clips) == 6
    assert "Using prepared as it is" in capsys.readouterr().err


def test_a_folder_that_cannot_be_made_again_is_refused_once_its_clips_change():
    prepare("corpus", "prepared", splits="splits")
    shutil.rmtree("splits")
    assert open_corpus("prepared", "work").folder.name == "prepared"
    Path("corpus/wavs/a6.ogg").unlink()
    with pytest.raises(UserError, match=r"out of date.*--splits"):
        open_corpus("prepared", "work")


def test_what_other_code_made_is_made_again_while_the_recordings_are_there(monkeypatch, capsys):
    prepare("corpus", "prepared")
    change_our_code(monkeypatch)
    assert open_corpus("prepared", "work").folder.name == "work"
    assert "another version" in capsys.readouterr().err
    shutil.rmtree("corpus")
    assert open_corpus("prepared", "work").folder.name == "prepared"


def test_a_corpus_prepared_in_place_keeps_its_splits():
    run("prepare corpus --out corpus --splits splits")
    assert held_out(open_corpus("corpus", "work")) == ["a1", "a2", "a3"]
    add_recording()
    Path("corpus").rename("moved")
    store = open_corpus("moved", "work", DataConfig(tokens="characters"))
    assert (held_out(store), len(store.clips)) == (["a1", "a2", "a3"], 7)
    assert store.token_kind == "characters"


@pytest.mark.parametrize("named", ["prepared", "corpus"])
def test_preparing_again_keeps_what_the_folder_was_made_with(named, capsys):
    run("prepare corpus --out prepared --splits splits --set data.lexicon=words.txt")
    add_recording()
    run(f"prepare {named} --out prepared")
    store = Store(Path("prepared"))
    assert (held_out(store), first_phones(store)) == (["a1", "a2", "a3"], ["Z", "UW1"])
    assert len(store.clips) == 7 and "Keeping" in capsys.readouterr().err
    run(f"prepare {named} --out prepared --set data.lexicon= --set data.tokens=characters")
    run(f"prepare {named} --out prepared")
    store = Store(Path("prepared"))
    assert (store.token_kind, store.lexicon, len(held_out(store))) == ("characters", {}, 3)


def test_a_voices_lexicon_lies_beneath_the_file():
    unheard, entries = {"unheard": ["AH1"]}, {first_word(): ["B", "IY1"]}
    prepare("corpus", "prepared")
    for lexicons in ({"english": unheard}, {"de": entries}):
        assert open_corpus("prepared", "work", lexicons=lexicons).folder.name == "prepared"
    assert not open_corpus("corpus", "work", lexicons={"de": entries}).lexicon
    lexicons = {"english": entries | unheard}
    assert first_phones(open_corpus("prepared", "work", lexicons=lexicons)) == ["B", "IY1"]
    store = open_corpus("corpus", "work", DataConfig(lexicon="words.txt"), lexicons=lexicons)
    assert first_phones(store) == ["Z", "UW1"] and "unheard" in store.lexicon


def test_fine_tuning_prepares_with_the_parents_lexicon(tiny_config):
    config = tiny_config.with_settings({"train.steps": 1, "train.validations": 1})
    train("corpus", "parent", config.with_settings({"data.lexicon": "words.txt"}))
    Path("words.txt").unlink()
    train("corpus", "child", config, init="parent")
    assert first_phones(run_store("child")) == ["Z", "UW1"]


@pytest.mark.parametrize("named", ["prepared", "corpus"])
def test_a_run_resumes_on_its_own_clips(named, tiny_config, monkeypatch, capsys):
    config = tiny_config.with_settings({"train.steps": 1, "train.validations": 1})
    prepare("corpus", "prepared")
    train(named, "run", config)
    add_recording()
    for steps, why in ((2, "has changed"), (3, "another version")):
        capsys.readouterr()
        assert (
            train(
                "corpus" if steps == 3 else named,
                "run",
                config.with_settings({"train.steps": steps}),
            ).steps
            == steps
        )
        notices = [line for line in capsys.readouterr().err.splitlines() if "Going on" in line]
        assert len(notices) == 1 and why in notices[0] and len(run_store("run").clips) == 6
        change_our_code(monkeypatch)


@pytest.mark.parametrize("hashes", [True, False])
def test_another_corpus_under_the_same_names_is_refused(hashes):
    fingerprint = open_corpus("corpus", "run/corpus").fingerprint
    if not hashes:  # as release 0.1.0 stored it
        index = json.loads(Path("run/corpus/corpus.json").read_bytes())
        del index["source"]["audio"], index["source"]["code"]
        Path("run/corpus/corpus.json").write_text(json.dumps(index))
    prepare("corpus", "otherwise", splits="splits")
    with pytest.raises(UserError, match="other files or settings"):
        open_corpus("otherwise", "run/corpus", fingerprint=fingerprint)
    assert open_corpus("corpus", "run/corpus", fingerprint=fingerprint).fingerprint == fingerprint
    shutil.copy("corpus/wavs/a2.ogg", "corpus/wavs/a1.ogg")
    with pytest.raises(UserError, match=r"another corpus.*such as a1.*name run.corpus"):
        open_corpus("corpus", "run/corpus", fingerprint=fingerprint)
    assert len(open_corpus("run/corpus", "run/corpus", fingerprint=fingerprint).clips) == 6


@pytest.mark.skipif(sys.platform != "linux", reason="reads this process's memory map")
def test_preparing_again_where_mapped_files_cannot_move_as_on_windows(monkeypatch):
    def replace(source, target, move=os.replace):
        mapped = Path("/proc/self/maps").read_text()
        if any(f"{Path(path).resolve()}\n" in mapped for path in (source, target)):
            raise PermissionError(13, "in use by another process", str(source))
        move(source, target)

    monkeypatch.setattr(os, "replace", replace)
    held = prepare("corpus", "prepared")
    add_recording()
    with pytest.raises(UserError, match="in use"):
        prepare("corpus", "prepared")
    assert Store(Path("prepared")).fingerprint == held.fingerprint
    del held
    assert len(prepare("prepared", "prepared").clips) == 7
    Path("corpus/wavs/b1.ogg").unlink()
    assert len(open_corpus("prepared", "prepared").clips) == 6
