import math
import re

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.lines import PARAGRAPH
from fastspeech_spe.tokens import SILENT

SAY_AS = """
characters | | A1b-I | a one b dash i
characters | detail="3 1 2" | 1a3BZ7 | one a three, b, z seven
cardinal | | 1984 | one thousand nine hundred eighty four
cardinal | format="," detail="." | -1.200,5 | minus one thousand two hundred point five
cardinal | | XIV | fourteen
ordinal | | 23 | twenty third
digits | | 120 | one two zero
telephone | | +1 (800) 555 | plus one, eight zero zero, five five five
date | format="dmy" | 3/4/2024 | the third of april, twenty twenty four
date | format="mdy" | 3.4.05 | march fourth, oh five
date | format="ym" | 1999-12 | december nineteen ninety nine
date | format="d" | 2 | the second
date | | ????0922 | september twenty second
date | format="dmy" | May 5 | may fifth
time | format="hms12" | 0230p | two thirty p m
time | format="hms24" | 14.05 | fourteen oh five
fraction | | 3+1/2 | three and a half
currency | | $4.20 | four dollars twenty cents
no-such-kind | | 5 km | five kilometers
"""


def speak(body):
    return f"<speak>{body}</speak>"


@pytest.mark.parametrize("case", SAY_AS.strip().split("\n"))
def test_say_as(read, said, case):
    kind, more, text, words = map(str.strip, case.split("|"))
    ssml = speak(f'<say-as interpret-as="{kind}" {more}> {text} </say-as>')
    assert said(ssml) == f"{words}."
    assert {word.written for word in read(ssml)} == {text}


def test_a_spelled_a_is_the_letter_and_other_languages_spell_too(read, said):
    spelled = speak('get <say-as interpret-as="characters">ab</say-as>\'s word')
    assert [word.tokens for word in read(spelled)[1:3]] == [("EY1",), ("B", "IY1", "Z")]
    assert said(spelled, "auto", FrontEnd("characters", "other")) == "get a b's word."


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('<sub alias="Doctor 5">X</sub> Lee', "doctor five lee."),
        ("<s>One</s><s>Two</s>three", "one. two. three."),
        ('<amazon:effect name="x">kept</amazon:effect><meta name="a"/>', "kept."),
        ('<audio src="a.wav"><desc>no</desc>fallback</audio><metadata>no</metadata>', "fallback."),
        ("<![CDATA[a < b]]> &amp; <!-- no -->[pause] {AH1}", "a less than b and pause a h one."),
        ('so,<break strength="none"/> on<break strength="x-weak"/>and on', "so on, and on."),
    ],
)
def test_words(said, body, words):
    assert said(speak(body)) == words


@pytest.mark.parametrize(
    "given",
    [
        'ph="təˈmɑː.toʊ"',
        "alphabet='x-sampa' ph='t@\"mA:toU'",
        'alphabet="x-arpabet" ph="T AH0 M AA1 T OW0"',
    ],
)
def test_phoneme(read, given):
    [word] = read(speak(f"<phoneme {given}>tomato</phoneme>"))
    assert (word.text, word.written, " ".join(word.tokens)) == (
        "tomato",
        "tomato",
        "T AH0 M AA1 T OW0",
    )


def test_breaks(read):
    body = '<break time="1s"/>a<break time="250ms"/><break time=".5s"/><p>b</p>c<break/>d'
    a, b, c, _ = read(speak(body))
    assert (a.lead.pause, a.pause, b.rest, c.after) == (1, 0.75, PARAGRAPH, ",")
    names = ("none", "x-weak", "weak", "medium", "strong", "x-strong")
    rests = [read(speak(f'a<break strength="{name}"/>b'))[0].rest for name in names]
    assert rests == sorted(rests) and rests[3] == c.rest > 0


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        ('rate="50%"', 'rate="200%"', (2, 0, 0)),
        ('rate="50%"', 'rate="+20%"', (0.6, 0, 0)),
        ('rate="x-fast" pitch="high"', 'rate="default" pitch="default"', (1, 0, 0)),
        ('pitch="+2st"', 'pitch="-50%"', (1, -10, 0)),
        ('pitch="100Hz"', 'pitch="+300Hz"', (1, 12, 0)),
        ('volume="-6dB"', 'volume="+2.5dB" range="high"', (1, 0, -3.5)),
        ('volume="loud"', 'volume="50"', (1, 0, 20 * math.log10(0.5))),
        ('volume="silent"', 'volume="+6dB"', (1, 0, SILENT)),
        ('pitch="+1st"', 'pitch="low" contour="(0%,+2st) (100%,+4st) (150%,+9st)"', (1, 4, 0)),
    ],
)
def test_prosody_nests(read, outer, inner, expected):
    word, after = read(speak(f"<prosody {outer}><prosody {inner}>in</prosody></prosody> out"))
    assert (word.speed, word.pitch, word.energy) == pytest.approx(expected)
    assert (after.speed, after.pitch, after.energy) == (1, 0, 0)


def test_emphasis_is_as_asked_however_long(read):
    levels = ('level="reduced"', 'level="none"', "", 'level="strong"')
    words = read(speak("".join(f"<emphasis {level}>So So So So </emphasis>" for level in levels)))
    assert [word.emphasis for word in words[::4]] == [-1, 0, 1, 2]


@pytest.mark.parametrize(
    ("asked", "speaker"),
    [
        ('name="Bob"', "bob"),
        ('name="nobody cleo bob" gender="male"', "cleo"),
        ('name="nobody" gender="male"', "bob"),
        ('gender="female"', None),
        ('gender="female" variant="2"', "cleo"),
        ('name="en-US-Someone"', None),
    ],
)
def test_voice(read, asked, speaker):
    assert [w.speaker for w in read(speak(f"<voice {asked}>in</voice> out"))] == [speaker, None]


def test_places_count_characters_after_any_line_ends(read):
    ssml = (
        '\r\n<?xml version="1.0" encoding="ISO-8859-1"?>\r\n<speak>😀 café\r\n&amp; zebra</speak>'
    )
    assert [word.written for word in read(ssml)] == ["café", "&amp;", "zebra"]


def test_no_file_is_opened(said, tmp_path):
    (dtd := tmp_path / "a.dtd").write_text('<!ENTITY secret "leaked">')
    prologue = f'<!DOCTYPE speak SYSTEM "{dtd}">'
    assert said(prologue + speak(f'<lexicon uri="{dtd}"/>fine')) == "fine."
    with pytest.raises(UserError, match="XML knows only"):
        said(prologue + speak("&secret;"))


@pytest.mark.parametrize(
    ("ssml", "message"),
    [
        ("<speak>é\n é<s>a</speak>", "Line 2, column 9: Broken SSML. Expected </s>"),
        ("<speak>AT&T </speak>", "Line 1, column 12: Broken SSML. This is not XML"),
        ("<speak><p>a", "<p> is never closed"),
        ("<speak>a</speak>b", "Nothing may follow"),
        ("Hello", "begins with <speak>"),
        (
            speak('a <break time="soon"/>'),
            'column 10: <break> cannot take time="soon". Write 250ms',
        ),
        (speak('a <break time="61s"/>'), "column 10: The pause after 'a' is 61 s"),
        (speak('<break time="61s"/>a'), "over 60 s"),
        (speak('<prosody rate="1e9">a</prosody>'), "cannot take rate"),
        (speak("<sub>a</sub>"), "needs alias"),
        (speak('<phoneme alphabet="x-jeita" ph="a">a</phoneme>'), "cannot take alphabet"),
        (speak('So.\n<phoneme ph="aЖ">a</phoneme>'), "Line 2, column 14: 'Ж'"),
        (speak('<prosody duration="1s">' * 4 + "a" + "</prosody>" * 4), "at most 3 deep"),
        (speak("<s>" * 300), "nested over 200"),
        ('<!DOCTYPE speak [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + speak("&b;"), "declared"),
        ('<!DOCTYPE speak [<!ENTITY a SYSTEM "a.txt">]>' + speak("&a;"), "declared"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_place(read, ssml, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(ssml, "ssml")
