import os
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.config import load_config
from fastspeech_spe.phones import ARPABET, LETTERS, Phone, nearest, split_phones
from fastspeech_spe.text import FrontEnd, read_lexicon, reading_rules
from fastspeech_spe.text.espeak import library
from fastspeech_spe.text.espeak.phonemizer import share_out
from fastspeech_spe.tokens import PAUSES

pytest.importorskip("espeakng_loader")


@cache
def front_end(language):
    return FrontEnd("phones", language)


def written(words):
    return " ".join(word.text + word.after.strip() for word in words)


def ipa(words):
    return " ".join("".join(word.tokens) for word in words)


READINGS = """
de | Am 3. Oktober 1990 kam er. | am dritten oktober neunzehnhundertneunzig kam er.
de | Der 2. Zug, vom 1. bis 3. Mai | der zweite zug, vom ersten bis dritten mai
de | Wien, 3. Mai. In der 2. Reihe | wien, dritter mai. in der zweiten reihe
de | Er wurde 25. Dann ging er. | er wurde 25. dann ging er.
de | Am 3.10.2024 um 14:30 Uhr | am dritten zehnten 2024 um 14 uhr 30
de | Dr. Weiß isst z.B. Äpfel usw. Gut. | doktor weiß isst zum beispiel äpfel und so weiter. gut.
de | $5, 3,50 €, 1 km, 1 Mio. Euro | 5 dollar, 3,50 euro, ein kilometer, eine million euro
de | 20 000 Leute, -5 °C, 3-5 Tage | 20000 leute, minus 5 grad celsius, 3 bis 5 tage
de | Das sind 5 km. Dann kommt H. Abel. | das sind 5 kilometer. dann kommt h abel.
de | es geht gut. wie geht es 😀 dir? | es geht gut. wie geht es dir?
es | ¿El Sr. Gil pagó 1.234,56 €? ¡Sí! | el señor gil pagó 1.234,56 euros? sí!
es | Vive en EE. UU. Es el 1.º, etc., ya | vive en estados unidos. es el 1º, etcétera, ya
fr | « Y a-t-il un 2e train à 14h30 ? » | y a t il un deuxième train à 14 heures 30?
cs | Dne 3. října tzv. Praha. Pak | dne 3 října tzv praha. pak
ru | Это т.е. г. Тула — город. Да | это т.е г тула, город. да
el | Τι κάνεις; Καλά. | τι κάνεις? καλά.
hy | Ինչպե՞ս ես։ | ինչպես? ես.
hi | नमस्ते दुनिया। ठीक | नमस्ते दुनिया. ठीक
ar | مرحبا، كيف؟ | مرحبا, كيف?
zh | 你好，有5个。 | 你 好, 有 5 个.
"""


@pytest.mark.parametrize("row", READINGS.strip().split("\n"))
def test_words_and_marks(row):
    language, text, expected = row.split(" | ")
    assert written(front_end(language).words(text)) == expected
    streamed = [word for piece in front_end(language).pieces(iter(text)) for word in piece]
    assert written(streamed).rstrip(".") == expected.rstrip(".")


@pytest.mark.parametrize(
    ("language", "number", "words"),
    [
        ("de", "2,5", "zwei Komma fünf"),
        ("de", "1.200", "eintausendzweihundert"),
        ("es", "47 %", "cuarenta y siete por ciento"),
        ("fr", "300", "trois cents"),
        ("nb", "Den 3. mai", "den tredje mai"),
    ],
)
def test_numbers_sound_as_their_words(language, number, words):
    def sounds(text):
        plain = str.maketrans("ɛɑɾ", "ear", "ˈˌː ʔ")
        return ipa(front_end(language).words(text)).translate(plain)

    assert sounds(number) == sounds(words)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "les amis ont un grand homme", "lez amˈi ˈɔ̃t œ̃ ɡʁˈɑ̃t ˈɔm"),
        ("es", "vaca, la vaca", "bˈaka la βˈaka"),
        ("de", "das Team", "das tˈiːm"),
        ("en-gb", "one of the cats", "wˈɒn ɒv ðə kˈats"),
        ("cmn", "妈麻马骂", "mɑ55 mɑ35 mɑ214 mɑ51"),
        ("vi", "má mà mạ", "maː3 maː2 maː6"),
    ],
)
def test_phones_in_context(language, text, expected):
    assert ipa(front_end(language).words(text)) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [("de", "Zwölf Bäume wachsen auch in Deutschland"), ("es", "Hay 25 coches y un perro viejo")],
)
def test_the_tokens_follow_from_espeaks_plain_code_points(language, text):
    """Which is all that Piper gives a voice."""
    tokens = [token for word in front_end(language).words(text) for token in word.tokens]
    plain = library.translate(language, text, library.IPA)
    assert tokens == [token for word in plain.split() for token in split_phones(word)]


def test_sharing_out_recovers_planted_words():
    chance = random.Random(0)
    for _ in range(200):
        letters = iter(chance.sample(sorted(LETTERS), 40))
        words = [tuple(next(letters) for _ in range(chance.randint(3, 5))) for _ in range(6)]
        alone = [[(word[0], next(letters), *word[2:])] for word in words]
        joined, parted = chance.randrange(2), chance.randrange(3, 6)
        whole = [*words[:parted], words[parted][:2], words[parted][2:], *words[parted + 1 :]]
        whole[joined : joined + 2] = [whole[joined] + whole[joined + 1]]
        assert share_out(whole, alone) == words


def test_no_number_is_lost_from_a_long_clause():
    (one,) = front_end("de").words("777777")
    assert [word.tokens for word in front_end("de").words("777777 " * 60)] == [one.tokens] * 60
    assert len(front_end("de").words("7" * 40)) == 40
    assert len(front_end("yue").words("10,000,000,000,000")) == 14


def test_a_crash_of_the_library_is_an_error_and_the_next_text_is_read():
    expected = front_end("de").words("Guten Tag")
    with pytest.raises(UserError, match="fails on 'Tag' in language 'gone'"):
        library.translate("gone", "Tag", library.IPA)  # the process ends without an answer
    with suppress(UserError):  # it overruns a buffer in espeak-ng 1.52
        list(front_end("de").pieces("x " + "a." * 3000))
    assert front_end("de").words("Guten Tag") == expected
    library._worker(os.getpid()).process.kill()
    library._worker(os.getpid()).process.wait()
    assert front_end("de").words("Guten Tag") == expected


def test_every_language_gives_phones_that_have_a_nearest(odd_texts):
    texts = [
        *odd_texts(6, 30),
        "2468 1357 90",
        "the quick jazz of a whelp",
        "привет नमस्ते مرحبا 한국",
    ]
    found, voices = set(), {name.lower() for _, name, _ in library._voices().values()}
    for language in sorted(voices - {"fo", "kaa", "xex"}):
        reader = FrontEnd("phones", language)
        for text in texts:
            try:
                words = reader.words(text)
            except UserError:
                continue
            assert all(word.text and word.tokens and word.after in PAUSES for word in words)
            found |= {token for word in words for token in word.tokens}
    assert len(voices) > 130 and len(found) > 300
    for token in found:
        assert Phone.of(token).letters in LETTERS and not re.search("[A-Z()]", token), token
        assert Phone.of(nearest(token, ARPABET.values())).syllabic <= Phone.of(token).syllabic


def test_lexicons_inline_phones_and_pauses(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("Etage /eˈtaːʒə/\nSQL = Zikwel\nFa. = Firma\nOréal\tɔ ʁ e ˈa l\n", "utf-8")
    words = FrontEnd("phones", "de", read_lexicon(path))
    (piece, last) = words.pieces("Die Etage der Fa. Kurz [pause 2s] mit SQL {ja|/jɔː/}")
    assert written(piece) == "die etage der fa. kurz," and piece[-1].pause == 2
    assert ipa(piece) == "diː etˈaːʒə dɛɾ fˈɪɾmɑː kˈʊɐts"
    assert last[1].tokens == front_end("de").words("Zikwel")[0].tokens
    assert ipa(last[2:]) == "jɔː"
    assert ipa(FrontEnd("phones", "fr", read_lexicon(path)).words("l'Oréal")) == "l ɔʁeˈal"


def test_an_aligners_dictionary_and_a_chinese_entry(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("casa\tk a s a\nniño\tn i ɲ o\npero\t0.9\tp e ɾ o\n", "utf-8")
    assert ipa(FrontEnd("phones", "es", read_lexicon(path)).words("Casa niño")) == "kasa niɲo"
    words = FrontEnd("phones", "zh", {"熊猫": ["/ɕyŋ35mɑu55/"]}).words("有熊猫吗")
    assert written(words) == "有 熊猫 吗" and ipa(words[1:2]) == "ɕyŋ35mɑu55"


def test_threads_in_several_languages_do_not_mix():
    jobs = [(language, f"{n} animales") for n in range(40) for language in ("de", "es", "fi")]

    def read(job):
        return FrontEnd("phones", job[0]).words(job[1])

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(read, jobs)) == list(map(read, jobs))


@pytest.mark.parametrize(
    ("language", "text", "message"),
    [
        ("german", "Hallo", "data.language=de$"),
        ("yo", "Bawo", "no language 'yo'.*data.language=other.* de "),
        ("ja", "日本", "cannot read '日'.*kana"),
        ("de", "😀 …", "nothing to speak"),
        ("de", "{x|/ʃ中/}", "not a letter of the IPA"),
    ],
)
def test_refusals(language, text, message):
    with pytest.raises(UserError, match=message):
        FrontEnd("phones", language).words(text)


def test_the_extra_is_named_where_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "espeakng_loader", None)
    with pytest.raises(UserError, match=r"pip install \"\.\[espeak\]\""):
        library._start()


def test_names_of_languages():
    names = [load_config(settings={"data.language": n}).data.language for n in ("en_US", "pt_BR")]
    assert names == ["english", "pt-br"]
    found = [library.voice_for(name) for name in ("pt-br", "de-at", "no", "es-mx", "zh")]
    assert found == ["pt-BR", "de", "nb", "es-419", "cmn"]


def test_a_corpus_that_is_not_english_is_shown_the_setting(capsys):
    texts = ["Der alte Mann ging langsam über die Brücke und sah in das Wasser."]
    expected = {"auto": ("characters", "other"), "english": ("phones", "english")}
    for language, rules in expected.items():
        assert reading_rules("phones", language, texts, {}) == rules
        assert "--set data.language=" in capsys.readouterr().err
    assert reading_rules("phones", "de", texts, {}) == ("phones", "de")
    assert reading_rules("phones", "other", texts, {}) == ("characters", "other")
    assert not capsys.readouterr().err
