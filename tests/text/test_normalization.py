import gc
import random
import re
import time

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.text import FrontEnd, normalize

CASES = """
$0.50 and $1.01 and $1.00 | fifty cents and one dollar one cent and one dollar
$1,000,000 or $2.5bn | one million dollars or two point five billion dollars
20€, 50¢, £1.50, ¥500 | twenty euros fifty cents one pound fifty pence five hundred yen
a $5 bill, -$5, $5-10 | a five dollar bill minus five dollars five to ten dollars
$15/hour, 20 EUR, ₹1,00,000 | fifteen dollars per hour twenty euros one hundred thousand rupees
$3 million dollars | three million dollars
98.6°F and −3 °C | ninety eight point six degrees fahrenheit and minus three degrees celsius
1 km at 5km/h or 60 mph | one kilometer at five kilometers per hour or sixty miles per hour
9.8 m/s², 20 m² | nine point eight meters per second squared twenty square meters
a 10 km run, 6 ft. tall | a ten kilometer run six feet tall
5'10", 12 in. long, 3 in a row | five feet ten inches twelve inches long three in a row
64GB, 3.5mm, 5G, 2 μg | sixty four gigabytes three point five millimeters five g two micrograms
1 1/2 cups, 1½ lb, ¾, 2/3 | one and a half cups one and a half pounds three quarters two thirds
22/7, open 24/7 | twenty two over seven open twenty four seven
2024-03-05 | march fifth twenty twenty four
3/4/1999 | march fourth nineteen ninety nine
25/12/2001 | the twenty fifth of december two thousand one
Jan. 5, 1900 | january fifth nineteen hundred
4 July 1776 | the fourth of july seventeen seventy six
the 4th of July, March 4-6 | the fourth of july march fourth to sixth
you may 5 times | you may five times
7:00, 7:00 pm, 14:00, 9:05 | seven o'clock seven p m fourteen hundred nine oh five
9-5pm, 7.30 A.M. | nine to five p m seven thirty a m
16:9 | sixteen to nine
1914–1918, 5-10% | nineteen fourteen to nineteen eighteen five to ten percent
COVID-19, a 3-year-old | covid nineteen a three year old
5 - 3 = 2, 3x4, 10^6 | five minus three equals two three by four ten to the power of six
the '60s, 1800s, 1990's | the sixties eighteen hundreds nineteen nineties
1234 boxes in 1234 | one thousand two hundred thirty four boxes in twelve thirty four
10 000 or 10\u202f500 or 10k | ten thousand or ten thousand five hundred or ten thousand
call 911 or (555) 123-4567 | call nine one one or five five five one two three four five six seven
v2.0, 3.11.7, .5 | version two point zero three point eleven point seven point five
411 Elm St., a .22 caliber | four eleven elm street a twenty two caliber
by Robert I. Bouck | by robert i bouck
1/3rd, 9.5/10, the 12" pizza | one third nine point five out of ten the twelve inch pizza
B-52s, 1,000s, 5s, 99p | b fifty twos thousands five seconds ninety nine pence
5°C-9°C, 2 tbsp. oil | five degrees celsius to nine degrees celsius two tablespoons oil
Mon-Fri, WWII, FY2023 | monday to friday world war two f y twenty twenty three
MP3, R2D2, C2766 | m p three r two d two c two seven six six
No. 5, #1, 101st, 1,000th | number five number one one hundred first one thousandth
jo_2@mail.co.uk | j o underscore two at mail dot co dot u k
www.example.com/a-b?x=1 | w w w dot example dot com slash a dash b question mark x equals one
Visit St. Paul on Elm Dr. | visit saint paul on elm drive
Prof. Ng, Mt. Fuji, Gen. Grant, Gen Z | professor ng mount fuji general grant gen z
MR. HALE vs. Mrs Hale Jr., etc. | mister hale versus missus hale junior et cetera
e.g. this, i.e., that | for example this that is that
Louis XIV and Pope John Paul II | louis the fourteenth and pope john paul the second
Elizabeth I was queen. I told Henry I would. | elizabeth the first was queen i told henry i would
Chapter IV, World War I, the part I like | chapter four world war one the part i like
Rocky II, Super Bowl LVIII, Malcolm X | rocky two super bowl fifty eight malcolm x
the FBI's CEOs, NASA, the US | the f b i's c e o's nasa the u s
TELL US ABOUT IT | tell us about it
AT&T, R&D, a PhD, C++ | a t and t r and d a p h d c plus plus
**bold** snake_case™ 😀 | bold snake case
π ≈ ٣ | pi approximately three
Привет, Straße, ﬁne | privet strasse fine
exam-\\nple of well-\\nworn soft\u00adware | example of well worn software
{Nguyen|W IH1 N} [pause 2s] {left} | nguyen left
"""


def bare(text):
    return " ".join(re.sub(r"[^\w']", " ", text.lower()).split())


@pytest.mark.parametrize("case", CASES.strip().split("\n"))
def test_reads_as_a_person_would(case):
    written, spoken = case.split(" | ")
    assert bare(normalize(written.replace("\\n", "\n"))) == spoken


def test_reference_cases(shared):
    for line in (shared / "text-cases.tsv").read_text("utf-8").splitlines()[1:]:
        written, spoken = line.split("\t")
        assert bare(normalize(written)) == spoken


def test_whole_numbers_can_be_added_up_again():
    small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    small += " fifteen sixteen seventeen eighteen nineteen"
    tens = "twenty thirty forty fifty sixty seventy eighty ninety"
    values = {word: n for n, word in enumerate(small.split())}
    values |= {word: 10 * n for n, word in enumerate(tens.split(), 2)}
    scales = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
    chance = random.Random(0)
    for _ in range(300):
        number, total, group = chance.randrange(10 ** chance.randint(1, 15)), 0, 0
        for word in bare(normalize(f"{number:,}")).split():
            if word in scales:
                total, group = total + group * scales[word], 0
            else:
                group = group * 100 if word == "hundred" else group + values[word]
        assert total + group == number


def test_any_text_leaves_no_digit(odd_texts):
    for text in odd_texts(3000):
        assert not any(char.isdigit() for char in normalize(text)), text


def test_every_numeric_character_is_read():
    for char in filter(str.isdigit, map(chr, range(0x110000))):
        assert re.fullmatch(r"[a-z (),.]*[a-z][a-z (),.]*", normalize(char)), char


def test_time_is_linear(odd_texts):
    def seconds(read, text):
        gc.disable()  # a full collection takes longer than the text, once torch is loaded
        start = time.thread_time()
        try:
            read(text)
        except UserError as error:
            assert str(error)
        finally:
            elapsed = time.thread_time() - start
            gc.enable()
        return elapsed

    runs = [*"1a.A ,-\n'$_{Iα²\u0301", "1,", "111,", "1.", "1-", "a.", "A.", "a@", "a-", "aB", ". "]
    for unit in [*runs, "\u0301\u0316", "\n ", "a'", " /ɐ", *odd_texts(15, parts=3)]:
        for read in (normalize, lambda text: list(FrontEnd("characters").pieces(text))):
            short, long = (unit * (n // len(unit)) + "x" for n in (1000, 8000))
            most = 24 * seconds(read, short) + 0.1  # a quadratic rule takes 64 times as long
            assert any(seconds(read, long) < most for _ in range(3)), unit  # noise only adds time


def test_a_terminals_colours_are_not_spoken():
    assert normalize("\x1b[1;32mAll passed\x1b[0m") == normalize("All passed")
