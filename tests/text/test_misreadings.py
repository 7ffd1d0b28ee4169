"""Kinds of text that are easily misread, each beside look-alikes that must be left alone."""

import re

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.text import FrontEnd, normalize

ENGLISH = FrontEnd()
CASES = """
10:30 a.m. – 2:15 p.m., 11 AM—1 PM | ten thirty a m to two fifteen p m eleven a m to one p m
noon-2pm, 9.30-11.00am | noon to two p m nine thirty to eleven a m
9:00 - 10:00 am, 10am-12pm | nine to ten a m ten a m to twelve p m
10kg-20kg, 3-4-day trips | ten kilograms to twenty kilograms three to four day trips
415/555-0142 x20 | four one five five five five zero one four two extension two zero
+4930123456 | plus four nine three zero one two three four five six
(020) 7946 0958 | zero two zero seven nine four six zero nine five eight
1-888-NEW-CARS, +3 200 | one eight eight eight new cars plus three two hundred
09-Mar-21, 2021-Mar-09 | the ninth of march twenty one march ninth twenty twenty one
09MAR2021, dec-25 | the ninth of march twenty twenty one december twenty fifth
sept. 12, Oct. 3, on may 5 | september twelfth october third on may fifth
we march 5 miles, 5 may be wrong | we march five miles five may be wrong
from 6/1 to 6/15, on 25/12 | from june first to june fifteenth on the twenty fifth of december
expires 03/2027 | expires march twenty twenty seven
cut by 1/3, on 1/2 of it | cut by one third on one half of it
Visa ending 2019 | visa ending two zero one nine
A war ending in 1990 | a war ending in nineteen ninety
Order #48213, order 500 units | order number four eight two one three order five hundred units
Room 101, flight 1549, a 403(b) | room one oh one flight fifteen forty nine a four oh three b
Salem, OR 97301; Reno, NV | salem oregon nine seven three zero one reno nevada
Ann Lee, MD. Fine, OK. Made in CA | ann lee m d fine ok made in c a
Fresno, Calif., is hot | fresno california is hot
2/3RDS, 1/32nd | two thirds one thirty second
5/hr, $10/user/month | five per hour ten dollars per user per month
300 words/min, 5 yes/no | three hundred words per minute five yes slash no
€4/m², 3㎞, price per kg | four euros per square meter three kilometers price per kilogram
My iPad 2s, Seat 14L, it took 4s | my i pad two s seat fourteen l it took four seconds
1500-2000 words | one thousand five hundred to two thousand words
from 1914 to 1918 soldiers died | from nineteen fourteen to nineteen eighteen soldiers died
AB-123-45, Model 12-034 | a b one twenty three forty five model twelve zero three four
Figure 3-2, won 3-1 | figure three two won three to one
pages 1-413 | pages one to four hundred thirteen
2008-09, 2-for-1 | two thousand eight to oh nine two for one
QoQ, IoT, DDoS, BSc, McCoy | q o q i o t d d o s b s c mccoy
JPEGs at 9 PT. I said NO | jay pegs at nine p t i said no
<p class="x">Hi <a href='/c'>you</a></p>a < b<!-- no --> | hi you a less than b
![A cat](cat.png), [docs](/docs/), [W](http://w.org/A_(b) "t") | docs w
A &amp; B &mdash; 5 &lt; 6, &euro;5, R&D; | a and b five less than six five euros r and d
XIV. | fourteen
IV. The Storm | four the storm
He needs an IV. Tell Mark I came | he needs an i v tell mark i came
Ashurnasirpal II ruled. Apollo XI | ashurnasirpal the second ruled apollo eleven
Henry I and Louis I fought | henry the first and louis the first fought
John D. Rockefeller III | john d rockefeller the third
Track 01, code 07, S01E05 | track one code zero seven season one episode five
at Port St. Lucie, Prof. (Ann) Lee | at port saint lucie professor ann lee
It was no. 12 boys left. See no. 5 | it was no twelve boys left see number five
His $5m house, the $20 I owe | his five million dollar house the twenty dollars i owe
main.c, a_b.tar.gz, .env | main dot c a underscore b dot tar dot g z dot env
if x<y or a>b | if x less than y or a greater than b
5 sq.ft, e.g.this | five square feet for example this
"""


def bare(text):
    return " ".join(re.sub(r"[^\w']", " ", text.lower()).split())


def spoken(text):
    words = [word for piece in ENGLISH.pieces(text) for word in piece]
    assert words == [word for piece in ENGLISH.pieces(iter(text)) for word in piece]
    return " ".join(word.text + word.after.strip() for word in words)


@pytest.mark.parametrize("case", CASES.strip().split("\n"))
def test_words(case):
    written, words = case.split(" | ")
    assert bare(normalize(written)) == bare(spoken(written)) == words


def broad(phones):
    """Dictionaries differ on the vowels that lack the primary stress, as in "sixpence"."""
    return re.sub("(?:AH|IH|EH)[02]", "weak", phones.replace("ER0", "AH0 R")).replace("2", "0")


def test_reference_misreadings(shared):
    for line in (shared / "misreadings.tsv").read_text("utf-8").splitlines()[1:]:
        _, written, right, _ = line.replace("\\n", "\n").split("\t")
        if re.fullmatch(r"(?:[A-Z]{1,2}\d? ?)+", right):
            assert broad(right) in [broad(" ".join(word.tokens)) for word in ENGLISH.words(written)]
        elif not re.search(r"\(|, or ", right):
            assert bare(spoken(written)).removeprefix("it weighs ") == bare(right)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "Buy these:\neggs\nbrown bread\nThat is all.",
            "buy these, eggs, brown bread. that is all.",
        ),
        ("Dear Ann\r\nThanks. Best wishes\r\nBob", "dear ann. thanks. best wishes. bob."),
        ("rope\nwater", "rope. water."),
        ("We went to\nParis", "we went to paris."),
        ("So" + " very" * 10 + " far. Dear old\nAnn", "so" + " very" * 10 + " far. dear old ann."),
        ("Go <b>home</b><br/>Thanks", "go home. thanks."),
    ],
)
def test_line_ends(text, words):
    assert spoken(text) == words


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("get 'em", "AH0 M"),
        ("we're makin'", "M EY1 K IH0 N"),
        ("'Hi Robin'", "R AA1 B AH0 N"),
        ("a cup o'", "AH0"),
        ("my résumé", "R EH1 Z AH0 M EY2"),
        ("Grrrrr", "G ER1"),
        ("PSST", "P S T"),
        ("[Kokoro](/kˈOkəɹO/)", "K OW1 K AH0 R OW0"),
    ],
)
def test_the_last_words_phones(text, phones):
    assert " ".join(ENGLISH.words(text)[-1].tokens) == phones


def test_a_symbol_on_its_own_is_named():
    assert [spoken(symbol) for symbol in "@#(€"] == ["at.", "hash.", "left parenthesis.", "euro."]
    for mark in ".*-":
        with pytest.raises(UserError, match="nothing to speak"):
            ENGLISH.words(mark)
