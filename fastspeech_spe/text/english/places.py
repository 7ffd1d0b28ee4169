"""The states and ZIP codes of American addresses."""

from fastspeech_spe.text.characters import SOFT_DOT
from fastspeech_spe.text.english.numbers import digits
from fastspeech_spe.text.rules import Match, Rules, follows, precedes, spell, table, word_set

RULES = Rules()

STATES = table("""
    AL=Alabama, AK=Alaska, AZ=Arizona, AR=Arkansas, CA=California, CO=Colorado, CT=Connecticut
    DE=Delaware, FL=Florida, GA=Georgia, HI=Hawaii, ID=Idaho, IL=Illinois, IN=Indiana, IA=Iowa
    KS=Kansas, KY=Kentucky, LA=Louisiana, ME=Maine, MD=Maryland, MA=Massachusetts, MI=Michigan
    MN=Minnesota, MS=Mississippi, MO=Missouri, MT=Montana, NE=Nebraska, NV=Nevada, NH=New Hampshire
    NJ=New Jersey, NM=New Mexico, NY=New York, NC=North Carolina, ND=North Dakota, OH=Ohio
    OK=Oklahoma, OR=Oregon, PA=Pennsylvania, RI=Rhode Island, SC=South Carolina, SD=South Dakota
    TN=Tennessee, TX=Texas, UT=Utah, VT=Vermont, VA=Virginia, WA=Washington, WV=West Virginia
    WI=Wisconsin, WY=Wyoming, PR=Puerto Rico, DC=DC
""")
_IN_NEWSPAPERS = table("""
    Ala=AL, Ariz=AZ, Ark=AR, Calif=CA, Colo=CO, Conn=CT, Fla=FL, Ga=GA, Ill=IL, Ind=IN, Kan=KS
    Ky=KY, Md=MD, Mass=MA, Mich=MI, Minn=MN, Mont=MT, Neb=NE, Nev=NV, Okla=OK, Ore=OR, Pa=PA
    Tenn=TN, Tex=TX, Va=VA, Vt=VT, Wash=WA, Wis=WI, Wyo=WY
""")
# After a name and a comma these are as often degrees, other places or other things.
_DOUBTFUL = word_set("MD MA MS PA LA ID CT PR SD AR VA CO MT DE SC")
_WORDS = word_set("OK HI OH ME IN OR")
_TOWN = r"\b(?i:in|from|near|to|of|at) (?:[A-Z][a-z]+\.? ?){1,3}, "


def abbreviates_state(word: str) -> bool:
    return word in _IN_NEWSPAPERS


@RULES.reads(r"\d\d{4}", r"(?<=[A-Za-z., ] )(\d{5})(?:-(\d{4}))?(?![\w-]|[.,]\d)")
def _zip_code(match: Match) -> str:
    state = "|".join([*STATES, *STATES.values(), *_IN_NEWSPAPERS])
    if not follows(match, rf"(?:[A-Z][a-z]+,?|[A-Z],) (?:{state})\.?,? "):
        return match[0]
    return ", ".join(digits(group) for group in match.groups() if group)


@RULES.reads(r" [A-Z][A-Z]\b", r"(?<=[A-Za-z,] )[A-Z]{2}(?![\w'&/-])")
def _state(match: Match) -> str:
    code = match[0]
    if code not in STATES or not follows(match, r"\b[A-Z][A-Za-z]+,? "):
        return code
    if precedes(match, r",? (?:(?:zero|one|two|three|four|five|six|seven|eight|nine)\b ?){5}"):
        return STATES[code]
    listed = precedes(match, r",? (?:and |or )?[A-Z]{2}\b")
    if listed or not follows(match, r"\b[A-Z][a-z]+, "):
        return code
    if code in _WORDS:
        return spell(code) if follows(match, _TOWN) and not precedes(match, r"\?") else code
    return spell(code) if code in _DOUBTFUL else STATES[code]


@RULES.reads(r", [A-Z][a-z]{1,4}\.", rf"(?<=[a-z], )({'|'.join(_IN_NEWSPAPERS)})\.")
def _newspaper_state(match: Match) -> str:
    town = follows(match, _TOWN) or (len(match[1]) > 2 and follows(match, r"\b[A-Z][a-z]+, "))
    return STATES[_IN_NEWSPAPERS[match[1]]] + SOFT_DOT if town else match[0]
