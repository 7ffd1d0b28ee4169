import pytest

from fastspeech_spe import UserError
from fastspeech_spe.text import FrontEnd, read_lexicon


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "words.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_lexicon(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "Nguyen W IH1 N\nSQL sequel",
        "\ufeff;;; names\r\nNGUYEN  W IH1 N # Vietnamese\r\nNGUYEN(2)  N UW1 Y EH0 N\r\n"
        "\r\nSQL  sequel\r\n",
        "Nguyen\t0.99\t0.1\tW IH1 N\nSQL\tsequel\t\n",
        "Nguyen,W IH1\tN\nSQL,\tsequel\n",
        "Nguyen = w ih n\nSQL = Sequel\n",
        "Nguyen: /wɪn/\nSQL -> sequel\n",
        'My words,\n,\nWord,Pronunciation,Note\n"Nguyen","W IH1 N",a name\nSQL,sequel,\n',
        "sep=;\nword;phones\nNguyen ; W;IH1;N\nSQL;sequel\n",
        "note,pronunciation,word\n,W IH1 N,Nguyen\nquery language,sequel,SQL",
        "Nguyen|{W\xa0IH1 N}\nSQL|sequel\n",
    ],
)
def test_forms_of_one_lexicon(read, content):
    words = FrontEnd(lexicon=read(content)).words("Nguyen SQL")
    assert [" ".join(word.tokens) for word in words] == ["W IH1 N", "S IY1 K W AH0 L"]
    assert len(read(content)) == 2


def said(lexicon, text):
    return [" ".join(word.tokens) for word in FrontEnd(lexicon=lexicon).words(text)]


def test_an_entry_with_capitals_matches_its_own_case(read):
    lexicon = read("US Y UW1 EH1 S\nNice N IY1 S\nvan Gogh = van goff\nnguyen W IH1 N")
    assert said(lexicon, "US us Us US's") == ["Y UW1 EH1 S", "AH1 S", "AH1 S", "Y UW1 EH1 S IH0 Z"]
    assert said(lexicon, "Nice, nice, NICE") == ["N IY1 S", "N AY1 S", "N IY1 S"]
    assert [len(said(lexicon, t)) for t in ("van Gogh", "Van Gogh", "van gogh")] == [1, 1, 2]
    assert said(lexicon, "nguyen Nguyen NGUYEN") == ["W IH1 N"] * 3
    assert said(read("US K AE1 T"), "US us") == ["K AE1 T", "AH1 S"]
    assert said(read("phones,word\nK AE1 T,US"), "US") == ["K AE1 T"]
    assert said(read("polish P AA1 L\nPolish P OW1 L"), "polish Polish") == ["P AA1 L", "P OW1 L"]


def test_a_dictionary_in_capitals_matches_any_case_except_for_letters(read):
    lexicon = read("TOMATO  T AA1\nGIF  JH IH1 F\nUS  Y UW1 EH1 S")
    assert said(lexicon, "tomato gif us US") == ["T AA1", "JH IH1 F", "AH1 S", "Y UW1 EH1 S"]


def test_a_stored_lexicon_is_in_lower_case_and_so_matches_any():
    assert said({"us": ["K", "AE1", "T"]}, "US us Us") == ["K AE1 T"] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a AH0\nhello HH AH0 L OX1", "line 2: 'OX1'"),
        ("hello hh ah l ox", "line 1: 'OX'"),
        ("hello /hɛлoʊ/", "line 1: 'л'"),
        ("hello HH1 AH0", "'HH1'"),
        ("word,phones,note\nhello,,a greeting", "line 2: .* no pronunciation"),
        ("W IH1 N\tNguyen", "before its phones"),
        ('SQL,"se\nquel"', "line 2: a quote"),
        ("hello", "no pronunciation"),
        ("hello,", "no pronunciation"),
        ("hello " + "AH0 " * 300, "1,000 characters"),
        ("café K AE0 F EY1".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_line_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_entries_win_over_the_rules(read):
    lexicon = read(
        "SQL sequel\nC++ S IY1 P IY1\nLa Jolla L AH0 HH OY1 AH0\nZ zed\ntomato T AH0 M AA1 T OW2\n"
        "café K AE1 F\nread R EH1 D"
    )
    words = FrontEnd(lexicon=lexicon).words("SQL's C++, La\nJolla Z tomatoes. Café to read")
    assert [(word.text, " ".join(word.tokens)) for word in words] == [
        ("sql's", "S IY1 K W AH0 L Z"),
        ("c++", "S IY1 P IY1"),
        ("la jolla", "L AH0 HH OY1 AH0"),
        ("z", "Z EH1 D"),
        ("tomatoes", "T AH0 M AA1 T OW2 Z"),
        ("café", "K AE1 F"),
        ("to", "T UW1"),
        ("read", "R EH1 D"),
    ]


def test_an_entry_with_a_dot_can_still_end_a_sentence(read):
    words = FrontEnd(lexicon=read("Mass. Massachusetts")).words("Mass. law in Mass. It holds")
    assert "".join(word.after for word in words) == "   .  "


def test_a_character_voice_takes_respellings_but_not_phones(read):
    front_end = FrontEnd("characters", "other", read("США сэшэа\n5 пять"))
    assert [word.tokens for word in front_end.words("США 5")] == [(*"сэшэа",), (*"пять",)]
    with pytest.raises(UserError, match="nguyen"):
        FrontEnd("characters", lexicon={"nguyen": ["W", "IH1", "N"]})


def test_a_separator_can_itself_be_the_word_before_a_tab(read):
    assert read(",\tK AA1 M AH0\n|\tbar\n") == {",": ["K", "AA1", "M", "AH0"], "|": ["bar"]}
