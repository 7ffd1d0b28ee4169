import random

import pytest

FRAGMENTS = """
    0 1 2 00 05 12 31 007 555 1920 1,234 3.50 99999999999999999999999 . . , : ; - -- / ' " ( )
    ? ! $ £ € % ° & # @ ^ * + = < > ~ _ { } | [ ] a A I V X IV II e x s m k in st th am p.m. km ft
    Dr. St. No. Mr. etc. U.S. FBI May Jan. Henry Chapter million call the read use 's www. .com
    th' makin' résumé CA, ending box on YoY jan .toml
    http:// [pause] {AH0} {it|IH1} ½ ² ٣ Ⅷ é ß я ъ 中 क ि 가 α … — ’ 😀
"""


@pytest.fixture
def odd_texts():
    """Seeded strings of the fragments that the rules look for, and of any other character."""

    def make(count, parts=10):
        chance = random.Random(count)
        pool = [*FRAGMENTS.split(), *" " * 25, "\n", "\n\n", "\r\n", "\t", "\x01", "\x02", "\x03"]

        def part():
            if chance.random() < 0.95:
                return chance.choice(pool)
            return chr(chance.randrange(chance.choice([0x3000, 0x20000])))

        return ["".join(part() for _ in range(chance.randint(1, parts))) for _ in range(count)]

    return make
