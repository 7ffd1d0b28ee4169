"""Digits that count: money, measures, ranges and plain numbers."""

import re

from fastspeech_spe.text.characters import SOFT_DOT
from fastspeech_spe.text.english.numbers import (
    cardinal,
    digits,
    fraction,
    ordinal,
    plural,
    year,
)
from fastspeech_spe.text.rules import Match, Rules, any_of, follows, one_of, precedes, spell, table

RULES = Rules()

CURRENCIES = table("""
    $=dollar/cent, £=pound/penny, €=euro/cent, ¥=yen, ₹=rupee, ₩=won, ₽=ruble, ₿=bitcoin, ¢=cent
    US$=US dollar/cent, A$=Australian dollar/cent, C$=Canadian dollar/cent, R$=real
    USD=US dollar/cent, GBP=pound/penny, EUR=euro/cent, JPY=yen, CNY=yuan, INR=rupee
    CHF=Swiss franc, CAD=Canadian dollar/cent, AUD=Australian dollar/cent, Rs=rupee, Rs.=rupee
""")
UNITS = table("""
    km=kilometer, m=meter, cm=centimeter, mm=millimeter, um=micrometer, nm=nanometer, mi=mile
    yd=yard, yds=yard, ft=foot, in=inch, ha=hectare, kg=kilogram, Kg=kilogram, KG=kilogram
    Km=kilometer, KM=kilometer, kgs=kilogram, g=gram, mg=milligram, ug=microgram, mcg=microgram
    lb=pound, lbs=pound, oz=ounce, fl oz=fluid ounce, fl. oz=fluid ounce, L=liter, l=liter
    ml=milliliter, mL=milliliter, dL=deciliter, gal=gallon, qt=quart, tsp=teaspoon, tbsp=tablespoon
    Tbsp=tablespoon, ns=nanosecond, ms=millisecond, s=second, sec=second, secs=second, min=minute
    mins=minute, h=hour, hr=hour, hrs=hour, wk=week, wks=week, mo=month, yr=year, yrs=year
    mph=mile per hour, MPH=mile per hour, kph=kilometer per hour, kmh=kilometer per hour
    mpg=mile per gallon, rpm=revolution per minute, bpm=beat per minute, fps=frame per second
    Hz=hertz, kHz=kilohertz, MHz=megahertz, GHz=gigahertz, dB=decibel, W=watt, kW=kilowatt
    MW=megawatt, GW=gigawatt, Wh=watt hour, kWh=kilowatt hour, MWh=megawatt hour, V=volt
    kV=kilovolt, mV=millivolt, mA=milliamp, mAh=milliamp hour, hp=horsepower, kJ=kilojoule
    cal=calorie, kcal=kilocalorie, Pa=pascal, kPa=kilopascal, hPa=hectopascal, px=pixel
    psi=pound per square inch, kB=kilobyte, KB=kilobyte, MB=megabyte, GB=gigabyte, TB=terabyte
    kb=kilobyte, mb=megabyte, gb=gigabyte, KiB=kibibyte, MiB=mebibyte, GiB=gibibyte
    kbps=kilobit per second, Mbps=megabit per second, Gbps=gigabit per second, ppm=part per million
    °=degree, °C=degree Celsius, °F=degree Fahrenheit, ° C=degree Celsius, ° F=degree Fahrenheit
    °N=degree north, °S=degree south, °E=degree east, °W=degree west, %=percent, ‰=per mille
""")
_SCALES = table("k=thousand, m=million, mn=million, b=billion, bn=billion, t=trillion, tn=trillion")
_PLURALS = table("""
    foot=feet, inch=inches, penny=pence, real=reais, yen=yen, yuan=yuan, won=won, percent=percent
    horsepower=horsepower
""")
_POWERS = {"sq": "square ", "2": "square ", "cu": "cubic ", "3": "cubic "}

_WHOLE = r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d\d?(?:,\d\d){1,3},\d{3}(?!\d)|\d++)"
_NUMBER = rf"(?:(?<!\d){_WHOLE}(?:\.\d++)?|(?<![\w.])\.\d++)"
_FRACTION = r"(?<![\d/.])(?:\d{1,3}[ -])?\d{1,4}/\d{1,4}(?![\d/]|[.,]\d)"
_SCALE = rf"(?P<scale>[ -](?i:thousand|million|billion|trillion|bn|mn)\b|(?i:{any_of(_SCALES)})\b)?"
_CURRENCY = rf"(?P<currency>(?:(?<![A-Za-z])|(?=\W)){any_of(CURRENCIES)})"
_CURRENCY_HINT = "|".join(map(re.escape, CURRENCIES))
_UNIT = any_of(UNITS)
_RATES = table("d=day, y=year, ea=item, pc=piece, doz=dozen, sqft=square foot, mth=month") | UNITS
_PERIOD = one_of("""
    second minute hour day night week month year person share gallon liter litre pound mile user
    seat head unit item piece dozen ton kilo gram ounce meter acre barrel page word serving
""")
_PER = rf"(?: ?/ ?(?P<per>{_PERIOD}|{any_of(_RATES)})(?:\^?(?P<per_power>[23]))?(?![\w^]))?"
# After these a quantity stands alone; after any other word it may describe that word.
_NO_NOUN = one_of("""
    a an the and or but of to in on at by for from with per each is was are were will would has had
    have that which i you he she we they it as if so than more less back left between into over
    away ago go goes went came can could should may might spent paid today now yesterday \\w+ed
""")
_BEFORE_YEAR = "in|since|the|year|by|until|from|during|before|early|late|his|her|its|our"
COUNTED = r" (?:people|men|women|children|feet|(?!(?:w|h|)as\b|\w*(?:ss|us|is)\b)[a-z]{2,}s)\b"


def _amount(written: str) -> str:
    if "/" not in written:
        return cardinal(written)
    *whole, top, bottom = re.split("[ /-]", written)
    part = fraction(top, bottom)
    if not whole:
        return part
    part = re.sub("^one (?!over)", "an " if "eigh" in part or "elev" in part else "a ", part)
    return f"{cardinal(whole[0])} and {part}"


def _counted(name: str, single: bool) -> str:
    """`name` in the singular or plural: miles per hour, degrees Celsius, watt hours."""
    if single or name.startswith("per ") or name.endswith("hertz"):
        return name
    noun = re.split(" (?:per|Celsius|Fahrenheit|north|south|east|west)", name)[0]
    return _PLURALS.get(noun, f"{noun}s") + name[len(noun) :]


def _describes(match: Match) -> bool:
    """Whether the quantity stands before a noun, as in "a $5 bill" or "a 10 km run"."""
    if follows(match, r"\b[Aa]n? "):
        return precedes(match, r"[ -][A-Za-z]")
    determiner = r"\b(?:[Tt]he|[Tt]his|[Hh]is|[Ii]ts|[Oo]ur|[Tt]heir|[Yy]our|[Mm]y|\w{3,}'s|[Aa]n?)"
    adjective = r"(?:new|huge|massive|record|proposed|planned|annual|\w+(?:al|ive|ous)) "
    return follows(match, rf"{determiner} (?:{adjective})?") and precedes(
        match, rf"[ -](?!(?i:{_NO_NOUN})\b)[A-Za-z]"
    )


def _per(match: Match) -> str:
    if not match["per"]:
        return ""
    name = _RATES.get(match["per"], match["per"])
    if name == "second" and match["per_power"]:
        return " per second " + ("squared" if match["per_power"] == "2" else "cubed")
    return f" per {_POWERS.get(match['per_power'], '')}{name}"


# A space parts thousands only where the digits after it could not stand alone.
RULES.add(
    r"\d 0\d\d",
    r"(?<![\d.,])[1-9]\d?\d?(?=(?: \d{3}){0,3} 0\d\d)(?: \d{3}){1,6}(?!\d)",
    lambda match: match[0].replace(" ", ","),
)


@RULES.reads(r"\.\d+\.\d", r"(?<!\d)\d++(?:\.\d++){2,}")
def _dotted(match: Match) -> str:
    parts = match[0].split(".")
    if len(parts) == 4:  # an address on the internet
        return " dot ".join(map(digits, parts))
    if len(parts[0]) <= 3 and all(len(part) == 3 for part in parts[1:]):
        return cardinal("".join(parts))
    return " point ".join(map(cardinal, parts))


RULES.add(
    "24/7|9/11|50.50", r"(?<![\d/-])(?:(24)/(7)|(9)/(11)|(50)[-/](50))(?![\d/-])", r"\1\3\5 \2\4\6"
)
RULES.add(r"\.\d\d", r"(?<!\w)\.(?=\d\d[ -](?i:calib|magnum|special))", "")
RULES.add("/", r"(?<![\d/.])(\d\d?\.\d|0|(5|10|100)(?=/\2\b))/(?=(?:5|10|100)\b)", r"\1 out of ")
RULES.add(r"\d[eE]", r"(?<![\w.])(\d++(?:\.\d++)?)[eE]\+?(-?\d{1,3})\b", r"\1 times 10^\2")
RULES.add("=", r"(?<=[\d)]) ?- ?(?=[\d(][\d ()+*/.-]{0,30}=)", " minus ")
RULES.add("-", r"([$£€¥])-(?=\d)", r"-\1")
RULES.add("-", r"(?<=\d)-(?=[$£€¥]\d)", " to ")
RULES.add("-", r"(?<![\w.,%)'°\x01-\x03-])-(?=[$£€¥]?\.?\d)", "minus ")
RULES.add(r"\*", r"(?<=[\d)]) ?\* ?(?=[\d(])", " times ")
RULES.add(r"\d ?x", r"(?<=\d)(?<!\b0) ?x ?(?=\d)", " by ")
RULES.add(r"\dx", r"(?<=\d)x\b", " times")


def _money(match: Match) -> str:
    name, _, coin = CURRENCIES[match["currency"]].partition("/")
    amount, scale = match["amount"], (match["scale"] or "").strip(" -").lower()
    upper = match.groupdict().get("upper")
    whole, _, cents = amount.partition(".")
    if scale or upper or (cents and not (coin and len(cents) == 2)):
        parts = [cardinal(amount), upper and f"to {cardinal(upper)}", _SCALES.get(scale, scale)]
        parts.append(_counted(name, _describes(match)))
    else:
        cents, parts = cents.lstrip("0"), []
        if whole.strip("0") or not cents:
            parts += [cardinal(whole or "0"), _counted(name, whole == "1" or _describes(match))]
        if cents:
            parts += [cardinal(cents), _counted(coin, cents == "1" or _describes(match))]
    return " ".join(filter(None, parts)) + _per(match)


RULES.add(
    _CURRENCY_HINT,
    rf"{_CURRENCY} ?(?P<amount>{_NUMBER})(?:(?:-| to (?=[\d.]+ [mb]illion))(?P<upper>{_NUMBER}))?"
    rf"{_SCALE}(?: dollars?\b| USD\b)?{_PER}",
    _money,
)
RULES.add(
    _CURRENCY_HINT,
    rf"(?P<amount>{_NUMBER})(?:-(?P<upper>{_NUMBER}))?{_SCALE} ?{_CURRENCY}(?![A-Za-z]){_PER}",
    _money,
)
RULES.add(
    "-", r"(?:(?<=\d)|(?<=\d[%°s])|(?<=\d(?:st|nd|rd|th)))(?:-| - )(?=\.?\d)(?!\d\d?/\d)", " to "
)


RULES.add("-", rf"(\d ?{_UNIT})-(?=\d)", r"\1 to ")


@RULES.reads(
    r"\d{4} (?:to|and|or) \d",
    rf"(?<![\w.,])([12])(\d{{3}})(?= (?:to|and|or) (?P<upper>[\d,]{{4,}}+)"
    rf"(?:(?P<unit> ?(?!in\b|s\b){_UNIT}(?![A-Za-z']))|{COUNTED}))",
)
def _lower_end(match: Match) -> str:
    """Of a range of quantities. A comma keeps it from being read as a year."""
    rounded = all(number.endswith(("00", "50")) for number in (match[2], match["upper"]))
    dated = follows(match, r"\b(?i:in|since|the|during|from|between) ")
    return f"{match[1]},{match[2]}" if match["unit"] or rounded or not dated else match[0]


RULES.add(r"to 0\d", r"(?<=\b[12]\d{3} to )0(?=\d\b)", "oh ")
RULES.add(r"\d\.x", r"(?<=\d)\.(?=x\b)", " point ")
RULES.add(r"\dp", r"(?<![\w.,])(\d\d?)p\b", r"\1 pence")
RULES.add('"', r'\b((?:[Aa]n?|[Tt]he) \d\d?(?:\.\d)?)"(?= [a-z])', r"\1-inch")


@RULES.reads(r"\d'", r"""(?<![\w'.])(\d)' ?(\d\d?)(?:"|''|(?![\w']))""")
def _height(match: Match) -> str:
    feet, inches = _counted("foot", match[1] == "1"), _counted("inch", match[2] == "1")
    return f"{cardinal(match[1])} {feet} {cardinal(match[2])} {inches}"


@RULES.reads(r"\d'?s", r"(?<![\w.,])'?(\d{3,4}|1(?:,000)+|\d0|\d(?=')|(?<=[A-Z]-)\d\d?)'?s\b")
def _decade(match: Match) -> str:
    """And other numbers in the plural: 747s."""
    spoken = year(match[1]) if len(match[1]) == 4 else cardinal(match[1])
    return plural(re.sub(r"^one (?=\w+$)", "", spoken))


@RULES.reads(
    r"\d[ -]?[A-Za-z°%‰]",
    rf"(?<![A-Za-z])(?P<amount>{_FRACTION}|{_NUMBER})(?P<gap>[ -]?)(?:(?P<kind>sq|cu)\.? ?)?"
    rf"(?P<unit>{_UNIT})(?:\^?(?P<power>[23])(?!\d))?(?![A-Za-z']|(?<=\w)[\d&])"
    rf"{_PER}(?P<dot>\.(?= [a-z]))?",
)
def _measure(match: Match) -> str:
    amount, unit = match["amount"], match["unit"]
    power = _POWERS.get(match["kind"] or match["power"], "")
    if unit == "in" and match["gap"] and not (power or match["dot"]):
        return match[0]
    if unit in ("W", "V", "L") and match["gap"] and precedes(match, r"\.? [A-Z\d]"):
        return match[0]  # "12 W. Elm Street"
    named = r"\b[a-z]+[A-Z]\w* |[a-z,] [A-Z][a-z]+ |\b(?:Room|Seat|Gate|Figure|Table|Apartment) "
    if re.fullmatch(r"\d\d?[A-Za-z]", match[0].rstrip(".")) and follows(match, named):
        return match[0]  # "iPhone 4s", "Seat 14L"
    single = re.fullmatch(r"1|\d+/\d+", amount) or match["gap"] == "-" or _describes(match)
    name = power + _counted(UNITS[unit], bool(single))
    dot = (SOFT_DOT if unit.isalpha() else ".") if match["dot"] else ""
    return f"{_amount(amount)} {name}{_per(match)}{dot}"


# Any rate that is left: "12/kg", "300 words/min", and the second of "$9/user/month".
RULES.add(
    "/ ?[a-zL]",
    rf"(?:(?<=\d)|(?<=[a-z]{{2}}))(?= ?/){_PER}(?!/\w+[/.]\w)",
    lambda m: _per(m) if follows(m, r"\d(?: \w+)?|\bper \w+") else m[0],
)


@RULES.reads(r"\d[kKMB]", rf"(?<![\w.,])({_NUMBER})([kKMB])\b")
def _rounded(match: Match) -> str:
    """10k and "5M users", but not 4K or 401k."""
    named = match[1] in ("4", "8", "401") and match[2] in "kK"
    if named or not (match[2] == "k" or precedes(match, COUNTED)):
        return match[0]
    return f"{cardinal(match[1])} {_SCALES[match[2].lower()]}"


@RULES.reads(r"\^", r"\^\(?(-|minus )?(\d{1,3})(?![\d.]\d)\)?")
def _power(match: Match) -> str:
    if match[2] in ("2", "3") and not match[1]:
        return " squared" if match[2] == "2" else " cubed"
    return f" to the power of {'minus ' if match[1] else ''}{cardinal(match[2])}"


RULES.add("/", r"(?<![\d/])((?:19|20)\d\d)/(?=\d\d)", r"\1 to ")
RULES.add("/", rf"({_FRACTION})(?i:(?:st|nd|rd|th)s?\b)?", lambda match: _amount(match[1]))
RULES.add(r"\d:\d", r"(?<=\d):(?=\d)", " to ")
RULES.add(
    r"(?i)\d[snrt][tdh]",
    rf"(?<!\d)({_WHOLE})(?i:st|nd|rd|th)(s?)\b",
    lambda m: ordinal(m[1]) + m[2],
)
RULES.add(r"'\d", r"(?<![\w'])'(\d\d)\b(?!')", lambda match: year(match[1]))


@RULES.reads(r"\d", rf"(?:(?<![A-Za-z])([A-Za-z]))?({_NUMBER})(?:([A-Za-z])(?![A-Za-z']))?")
def _number(match: Match) -> str:
    prefix, written, suffix = match.groups()
    spoken = cardinal(written)
    if written.isdigit():
        in_code = prefix or (follows(match, "[A-Z]") and not re.fullmatch(r"(19|20)\d\d", written))
        if (in_code and len(written) > 2) or (len(written) > 9 and not written.endswith("000")):
            spoken = digits(written)
        elif len(written) == 4 and "1000" < written < "2100":
            counts = precedes(match, rf"(?: (?:more|other|new|extra|square|cubic))?{COUNTED}")
            counts = counts or follows(match, r"\b(?:weighs?|costs?|(?:total|population) of) |= ?")
            dated = not counts or follows(match, rf"\b(?i:{_BEFORE_YEAR}) ")
            dated = dated or follows(match, r"(?<![,\d])[12]\d{3} (?:to|and|or) ")
            spoken = year(written) if dated else spoken
    if prefix == "v":
        return f"version {spoken} {spell(suffix or '')}".strip()
    return f"{spell(prefix or '')} {spoken} {spell(suffix or '')}".strip()


RULES.add(r"\d", r"\d+", lambda match: cardinal(match[0]))
