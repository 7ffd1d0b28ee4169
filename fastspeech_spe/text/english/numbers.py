"""Digits as words. The number library loads with the first number."""

from functools import lru_cache

MOST_DIGITS = 21  # of a number that is read as a whole; a longer one is read digit by digit


@lru_cache(maxsize=4096)
def _named(number: int, form: str) -> str:
    from num2words import num2words

    return num2words(number, to=form).replace(",", "").replace(" and ", " ")


def digits(written: str) -> str:
    return " ".join(_named(int(char), "cardinal") for char in written if char.isdigit())


def cardinal(written: str) -> str:
    """A whole or decimal number, with or without commas."""
    whole, _, decimals = written.replace(",", "").partition(".")
    if len(whole) > MOST_DIGITS or (len(whole) > 1 and whole[0] == "0"):
        spoken = digits(whole)
    else:
        spoken = whole and _named(int(whole), "cardinal")
    return f"{spoken} point {digits(decimals)}".lstrip() if decimals else spoken


def ordinal(written: str) -> str:
    whole = written.replace(",", "")
    if len(whole) > MOST_DIGITS:
        return f"{digits(whole[:-1])} {ordinal(whole[-1])}"
    return _named(int(whole), "ordinal")


def pair(written: str) -> str:
    """Two digits of a time or a year: 05 is "oh five"."""
    return (
        f"oh {cardinal(written[1]).replace('zero', 'oh')}"
        if written[0] == "0"
        else cardinal(written)
    )


def in_pairs(written: str) -> str:
    """As the numbers of rooms and flights are said: four thirteen, twelve oh four."""
    if len(written) < 3 or written[0] == "0" or written.endswith("000"):
        return cardinal(written)
    return f"{cardinal(written[:-2])} {'hundred' if written.endswith('00') else pair(written[-2:])}"


def year(written: str) -> str:
    return (
        pair(written) if len(written) == 2 else _named(int(written), "year").replace("oh-", "oh ")
    )


def plural(spoken: str) -> str:
    if spoken.endswith("y"):
        return f"{spoken[:-1]}ies"
    return spoken + ("es" if spoken.endswith("x") else "s")


def fraction(top: str, bottom: str) -> str:
    if not (
        0 < int(top) < int(bottom) and (int(bottom) <= 20 or bottom in ("32", "64", "100", "1000"))
    ):
        return f"{cardinal(top)} over {cardinal(bottom)}"
    part = {"2": "half", "4": "quarter"}.get(bottom) or ordinal(bottom).removeprefix("one ")
    return f"{cardinal(top)} {part if top == '1' else plural(part)}"


def roman_value(numeral: str) -> int:
    values = [(1, 5, 10, 50, 100, 500, 1000)["IVXLCDM".index(char)] for char in numeral.upper()]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
