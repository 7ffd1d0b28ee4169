"""Each public layout, with the file names and columns that it comes with."""

import os
import sys

import pytest

from fastspeech_spe.corpus import finder, layouts
from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.errors import UserError

from .folders import make, speakers, texts

YES, NO = "Yes, it is so.", '"No, he said.'
CLIENT = "client_id\tpath\tsentence_id\tsentence\tsentence_domain\tup_votes\tlocale\tsegment\n"


def audio(*names):
    return dict.fromkeys(names, "")


def common_voice(*clips):
    return CLIENT + "".join(f"{c * 128}\tcv_{n}.mp3\tf{n}\t{t}\t\t2\ten\t\n" for c, n, t in clips)


# The files, and the speakers of the clips that say YES and NO.
LAYOUTS = {
    "LJSpeech": (
        {"metadata.csv": f"LJ1|1.|{YES}\nLJ2|{NO}|{NO}", "README": "LJ1 is first"}
        | audio("wavs/LJ1.wav", "wavs/LJ2.wav"),
        "default default",
    ),
    "Piper": (
        {"metadata.csv": f"1|ann|{YES}\n2|bob|{NO}"} | audio("wav/1.wav", "wav/2.wav"),
        "ann bob",
    ),
    "VITS": (
        {
            "filelists/vctk_audio_sid_text_train_filelist.txt": f"DUMMY2/p1/p1_1.wav|88|{YES}",
            "filelists/vctk_audio_sid_text_val_filelist.txt": f"DUMMY2/p2/p2_1.wav|0|{NO}",
            "filelists/vctk_audio_sid_text_val_filelist.txt.cleaned": "DUMMY2/p2/p2_1.wav|0|nˈoʊ",
            "filelists/ljs_audio_text_val_filelist.txt": "DUMMY1/LJ1.wav|Not at hand.",
            "requirements.txt": "librosa==0.8.0",
        }
        | audio("vctk/p1/p1_1.wav", "vctk/p2/p2_1.wav", "vctk/p2/p2_2.wav"),
        "88 0",
    ),
    "StyleTTS2": (
        {"Data/train_list.txt": f"a.wav|{YES}|0", "Data/val_list.txt": f"b.wav|{NO}|1"}
        | {"Data/OOD_texts.txt": "LibriTTS/train-clean-360/3/4/3_4_0_1.wav|ʌv kˈoːɹs.|1037"}
        | audio("Data/wavs/a.wav", "Data/wavs/b.wav"),
        "0 1",
    ),
    "Coqui": (
        {
            "metadata_train.csv": f"audio_file|text|speaker_name\nwavs/a.wav|{YES}|ann",
            "metadata_eval.csv": f"audio_file|text|speaker_name\nwavs/b.wav|{NO}|bob",
        }
        | audio("wavs/a.wav", "wavs/b.wav"),
        "ann bob",
    ),
    "Hugging Face": (
        {"train/metadata.csv": f'file_name,transcription\na.mp3,"{YES}"'}
        | {"test/metadata.jsonl": '{"file_name": "b.mp3", "transcription": "\\"No, he said."}'}
        | audio("train/a.mp3", "test/b.mp3"),
        "default default",
    ),
    "Common Voice": (
        {
            "en/validated.tsv": common_voice(("b", 2, NO), ("a", 1, YES)),
            "en/train.tsv": common_voice(("a", 1, YES)),
            "en/invalidated.tsv": common_voice(("a", 3, "Misread.")),
            "en/clip_durations.tsv": "clip\tduration[ms]\ncv_1.mp3\t4000",
        }
        | audio("en/clips/cv_1.mp3", "en/clips/cv_2.mp3", "en/clips/cv_3.mp3"),
        f"{'a' * 128} {'b' * 128}",
    ),
    "LibriTTS": (
        {
            "dev-clean/84/12/84_12.trans.tsv": f"84_12_0_1\tYes, it's so.\t{YES}",
            "dev-clean/84/12/84_12.book.tsv": f"84_12_0_1\t{YES}\t{YES}\ttrue\t0.5\t2.1\t20.3",
            "dev-clean/84/12/84_12_0_1.original.txt": "Yes, it's so.",
            "dev-clean/84/12/84_12_0_1.normalized.txt": YES,
            "test-clean/90/13/90_13.trans.tsv": f"90_13_0_1\t{NO}\t{NO}",
            "eval_sentences10.tsv": f"90_13_0_1\t{NO}\n90_13_0_2\t{NO}",
            "SPEAKERS.txt": ";ID |SEX| SUBSET\n84 | F | dev-clean",
        }
        | audio("dev-clean/84/12/84_12_0_1.wav", "test-clean/90/13/90_13_0_1.wav"),
        "84 90",
    ),
    "LibriSpeech, one reader": (
        {"12/84-12.trans.txt": f"84-12-0000 {YES}", "13/84-13.trans.txt": f"84-13-0000 {NO}"}
        | audio("12/84-12-0000.flac", "13/84-13-0000.flac"),
        "84 84",
    ),
    "VCTK 0.92": (
        {"txt/p1/p1_001.txt": YES, "txt/p2/p2_001.txt": NO, "speaker-info.txt": "ID AGE\np1 23"}
        | audio(*(f"wav48_silence_trimmed/p{s}/p{s}_001_mic{m}.flac" for s in "12" for m in "12")),
        "p1 p2",
    ),
    "Kaldi": (
        {"data/train/wav.scp": "u1 audio/a.wav", "data/dev/wav.scp": "u2 flac -c -d /old/b.flac |"}
        | {"data/train/text": f"u1 {YES}", "data/dev/text": f"u2\t{NO}"}
        | {"data/train/utt2spk": "u1 ann", "data/dev/utt2spk": "u2 bob"}
        | audio("audio/a.wav", "audio/b.flac"),
        "ann bob",
    ),
    "ARCTIC": (
        {"etc/txt.done.data": f'( a1 "{YES}" )\n( a2 "\\{NO}" )', "lab/a1.lab": "#\n0.2 125 pau"}
        | audio("wav/a1.wav", "wav/a2.wav"),
        "default default",
    ),
    "sidecars in a deep tree": (
        {"txt/ann/s1/1.txt": YES, "txt/bob/s1/1.txt": NO}
        | audio("wav/ann/s1/1.wav", "wav/bob/s1/1.wav"),
        "ann bob",
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_works_as_it_comes(tmp_path, name):
    files, voices = LAYOUTS[name]
    listing = list_corpus(make(tmp_path, files))
    found = sorted((recording.text, recording.speaker) for recording in listing.recordings)
    assert (found, listing.skipped) == (sorted(zip((YES, NO), voices.split(), strict=True)), [])
    assert not any("mic2" in recording.path.name for recording in listing.recordings)


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("VITS", "filelists/vctk_audio_sid_text_train_filelist.txt"),
        ("Kaldi", "data/train"),
        ("Kaldi", "data/train/text"),
        ("Common Voice", "en/train.tsv"),
        ("LibriTTS", "dev-clean"),
    ],
)
def test_a_part_of_a_layout_can_be_named(tmp_path, name, part):
    assert list(texts(list_corpus(make(tmp_path, LAYOUTS[name][0]) / part)).values()) == [YES]


def test_a_command_in_wav_scp_is_never_run(tmp_path):
    scp = f"u1 touch {tmp_path}/ran |\nu2 b.wav\nu3 sox -m a.wav b.wav -t wav - |"
    files = {"wav.scp": scp, "text": "u1 One.\nu2 Two.\nu3 Both.", "utt2spk": "u2 u2"}
    listing = list_corpus(make(tmp_path, files | audio("a.wav", "b.wav")))
    assert (texts(listing), speakers(listing)) == ({"b": "Two."}, {"b": "default"})
    assert len(listing.skipped) == 2 and not (tmp_path / "ran").exists()
    with pytest.raises(UserError, match="segments are not cut"):
        list_corpus(make(tmp_path, {"segments": "u2 u2 0.0 1.5"}))


def test_an_open_quote_swallows_no_row_of_common_voice(tmp_path):
    rows = common_voice(("a", 1, '"Open'), ("a", 9, 'Gone"'), ("a", 2, 'Closed"'))
    files = {"validated.tsv": rows} | audio("clips/cv_1.mp3", "clips/cv_2.mp3")
    assert texts(list_corpus(make(tmp_path, files))) == {"cv_1": '"Open', "cv_2": 'Closed"'}


@pytest.mark.parametrize(
    "files",
    [
        {"metadata.csv": "bob/1|No.\nann/1|Yes.", "ann/1.wav": ""},
        {"txt/ann/1.txt": "Yes.", "wav/ann/1.wav": "", "wav/bob/1.wav": ""},
        {"1.txt": "Yes.", "1.wav": "", "2.txt": "1 more time."},
        {"1.txt": "Yes.", "1.wav": "", "out/results.csv": "arm,id,psnr\npe,1,2.5\nspe,1,2.6"},
        {"1.txt": "Yes.", "1.wav": "", "ages.csv": "ann,female,London\nbob,male,Leeds"},
    ],
)
def test_no_clip_gets_a_text_that_is_not_its_own(tmp_path, files):
    assert list(texts(list_corpus(make(tmp_path, files))).values()) == ["Yes."]


@pytest.mark.parametrize("listed", [True, False])
def test_names_alike_across_speakers_take_linear_work(tmp_path, listed):
    def lines_run(count):
        clips = [(f"s{speaker}", clip) for speaker in range(count) for clip in (1, 2)]
        files = audio(*(f"wav/{speaker}/{clip}.wav" for speaker, clip in clips))
        rows = "id,speaker,text\n" + "".join(f"{clip},{speaker},Yes.\n" for speaker, clip in clips)
        files |= (
            {"metadata.csv": rows} if listed else {f"txt/{s}/{c}.txt": "Yes." for s, c in clips}
        )
        folder, events = make(tmp_path / str(count), files), []

        def trace(frame, *_):
            if frame.f_code.co_filename in (finder.__file__, layouts.__file__):
                events.append(None)
                return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            assert len(list_corpus(folder).recordings) == 2 * count
        finally:
            sys.settrace(before)
        return len(events)

    assert lines_run(100) < 4.5 * lines_run(25)


@pytest.mark.skipif(sys.platform != "linux", reason="other disks take only Unicode names")
def test_names_that_are_not_utf8(tmp_path):
    stems = [os.fsdecode(name) for name in (b"Jos\xe9/caf\xe9", b"Jos\xe9/caf\xe8", b"ann/a")]
    files = {f"{name}.{suffix}": "Yes." for name in stems for suffix in ("wav", "txt")}
    found = speakers(list_corpus(make(tmp_path, files)))
    assert sorted(found.values()) == ["Jos\ufffd", "Jos\ufffd", "ann"] and "".join(found).encode()
