import random
import re
import unicodedata
from dataclasses import replace
from difflib import SequenceMatcher

import pytest
import torch

from fastspeech_spe import Voice
from fastspeech_spe.export.espeak_input import IDS, EspeakInput
from fastspeech_spe.export.rewriting import Rewriter, Rule
from fastspeech_spe.files import bundled, read_text
from fastspeech_spe.phones import ARPABET, LETTERS, to_ipa
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.espeak.library import IPA, spoken_words, transcribe, translate
from fastspeech_spe.tokens import PAUSES, token_sequence


def reader(language, phones):
    """Symbols to tokens, for a voice that has heard `phones`."""
    tokens = [*PAUSES, *sorted({*phones} - {*PAUSES})]
    info = replace(Voice.load().info, language=language, inventory=tokens, heard=tokens)
    module = EspeakInput(info)

    def read(symbols):
        ids = [IDS[symbol] for symbol in unicodedata.normalize("NFD", symbols)]
        return [tokens[i] for i in module(torch.tensor(ids, dtype=torch.long))]

    return read


@pytest.fixture(scope="module")
def english():
    return reader("english", ARPABET.values())


def padded(symbols):
    return "^_" + "".join(f"{symbol}_" for symbol in unicodedata.normalize("NFD", symbols)) + "$"


@pytest.mark.parametrize("seed", range(20))
def test_rules_rewrite_as_regular_expressions_do(seed):
    chance, ids = random.Random(seed), {symbol: i for i, symbol in enumerate("abcd")}

    def some(symbols, least):
        return "".join(chance.choices(symbols, k=chance.randint(least, 2)))

    rules = [
        Rule(some("abcd", 1), some("abcd", 0), some("abX", 0), some("cX", 0)) for _ in range(12)
    ]
    rules.append(Rule("a", "dd"))
    text, expected, end = "".join(chance.choices("abcd", k=60)), "", 0
    patterns = [f"(?<={r.before}){r.old}(?={r.after})".replace("X", "[bc]") for r in rules]
    for place in range(len(text)):
        fitting = (
            r for r, p in zip(rules, patterns, strict=True) if re.compile(p).match(text, place)
        )
        if rule := next(fitting, None):
            expected += rule.new if place >= end else ""
            end = max(end, place + len(rule.old))
    found = Rewriter(rules, ids, ids, {"X": "bc"})(torch.tensor([ids[symbol] for symbol in text]))
    assert "".join("abcd"[i] for i in found) == expected


def test_the_ids_are_pipers_own_and_cover_the_ipa():
    theirs = pytest.importorskip("piper.phoneme_ids").DEFAULT_PHONEME_ID_MAP
    assert all([IDS[symbol]] == ids for symbol, ids in theirs.items() if len(symbol) == 1)
    assert not {*IDS.values()} & {ids[0] for symbol, ids in theirs.items() if len(symbol) > 1}
    assert len({*IDS.values()}) == len(IDS) and IDS.keys() >= {*"".join(LETTERS)}


@pytest.mark.parametrize(
    ("espeak", "text"),
    [
        ("lˈɪɾəl wˈɔːɾɚ.", "little water"),
        ("bˈʌʔn̩.", "button"),
        ("fˈɜːst hˈɜːɹi.", "first hurry"),
        ("kˈʌlɚɹɪŋ.", "coloring"),
        ("fˈoːɹ fˈɔːɹ.", "four four"),  # from an older and a newer espeak-ng
        ("wˈʌn ʌvðɪʲ ˈoʊld, wˈʌn ʌvðɪ ˈoʊld.", "one of the old, one of the old"),
        ("ɪɾ ɪz fɚðə mˈæn?", "it is for the man?"),
        ("hiː hɐdbɪn tə tˈaʊn!", "he had been to town!"),
        ("tʃˈɜːtʃ dʒˈɔɪ.", "church joy"),
    ],
)
def test_english_becomes_what_our_front_end_gives(english, espeak, text):
    (words,) = FrontEnd().pieces(text)
    assert english(padded(espeak)) == list(map(to_ipa, token_sequence(words)))


def test_new_english_sentences_differ_in_few_tokens(english):
    """Without the rules for English, one in eight does."""
    ours, theirs = [], []
    for text in read_text(bundled("data/sentences/tuning.txt")).splitlines():
        text = re.sub(r"[,.?!;:]", "", text)
        ours += [to_ipa(t) for words in FrontEnd().pieces(text) for t in token_sequence(words)]
        theirs += english(translate("en-us", text, IPA))
    assert SequenceMatcher(None, ours, theirs, autojunk=False).ratio() > 0.97


@pytest.mark.parametrize(
    ("symbols", "tokens"),
    [
        ("^_m_,_ _n_;_ _m_:_ _n_?_$", "^m,n,m,n?"),
        ("^m_ _ _n_ _$", "^m n."),
        ("^m_._ _$^n_!_$", "^m.n!"),  # sherpa-onnx 1, with two sentences at once
        ("m ,n . ", "^m,n."),  # sherpa-onnx with a lexicon
        ("^_(_m_)_↓_$", "^m."),
        ("^_$", "^."),
        ("", "^."),
    ],
)
def test_one_pause_token_parts_two_words(english, symbols, tokens):
    assert english(symbols) == list(tokens)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Ich möchte zwölf Bücher über Deutschland"),
        ("es", "El niño comió veinte naranjas hoy"),
        ("fr", "Un bon vin blanc de la campagne"),
        ("ru", "Юля пьёт чай и читает любимые книги"),
        ("da", "Han så en hund på gaden i aften"),
        ("ar", "صباح الخير يا صديقي الطيب"),
        ("vi", "Tôi rất thích học tiếng Việt ở đây"),
        ("cs", "Strč prst skrz krk"),
    ],
)
def test_other_languages_get_the_tokens_that_they_trained_on(language, text):
    expected = [t for word in spoken_words(transcribe(language, text)) for t in (" ", *word)][1:]
    found = reader(language, expected)(padded(translate(language, text, IPA) + "."))
    assert found == ["^", *expected, "."]


def test_an_unheard_phone_gets_its_stand_in():
    assert reader("de", ["ˈe", "e", "t", "s"])(padded("zˈøːd")) == ["^", "s", "ˈe", "t", "."]
