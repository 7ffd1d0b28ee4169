"""Which questions ask for yes or no, and so rise, and which ask for something else, and fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from fastspeech_spe.tokens import GAP, Word

Clause = list[str]


class Question(Enum):
    YES_NO = auto()
    OPEN = auto()  # who, what, where, ...
    CHOICE = auto()  # "tea or coffee?"


@dataclass(frozen=True)
class Grammar:
    asking: str  # the question words
    leading: str  # those that may stand before one: prepositions, conjunctions, fillers
    # Where a comma opens a reported question ("Weißt du, wo er ist?"), the verbs that report.
    reporting: str = ""
    conditions: str = ""  # these open a clause that is not the question, if another follows


# fmt: off
GRAMMARS = {
    "de": Grammar(
        "wer wen wem wessen was wo wohin woher wann warum wieso weshalb weswegen wie wieviel "
        "wieviele welche welcher welches welchen welchem wozu womit wofür worauf woran worüber "
        "wovon wodurch worum worin woraus wovor wonach wobei inwiefern inwieweit",
        "und aber oder also na ja nun doch an auf aus bei bis durch für gegen in mit nach seit um "
        "von vor zu über unter ab",
        "weiß weißt wissen wisst wusste wusstest wussten sagen verraten zeigen erklären erzählen "
        "ahnung erinnerst erinnern verstehst verstehen verstanden siehst sehen gesehen gehört "
        "gefragt gesagt alles etwas",
        "wenn falls als weil obwohl",
    ),
    "es": Grammar(
        "qué quién quiénes cuál cuáles cómo dónde adónde cuándo cuánto cuánta cuántos cuántas",
        "y pero entonces pues bueno a con de desde en hacia hasta para por sobre",
    ),
    "fr": Grammar(
        "qui que qu quoi où quand comment pourquoi combien quel quelle quels quelles lequel "
        "laquelle lesquels lesquelles auquel duquel",
        "et mais alors donc à d de avec chez dans depuis en jusqu par pour sur vers",
        conditions="quand qui",
    ),
    "it": Grammar(
        "chi che cosa cos dove dov quando come com perché quale qual quali quanto quanta quanti "
        "quante",
        "e ma allora quindi a con da di fino in per su",
        conditions="quando",
    ),
    "nl": Grammar(
        "wie wat waar wanneer waarom hoe hoeveel hoelang hoezo welk welke waarheen waarmee "
        "waarvoor waarover waarvan wiens",
        "en maar dus nou aan bij in met naar om op over sinds tot uit van voor",
        "weet weten wist zeggen vertellen uitleggen idee begrijp zie",
        "als wanneer omdat",
    ),
    "pl": Grammar(
        "kto kogo komu kim co czego czemu czym gdzie dokąd skąd kiedy dlaczego jak ile ilu jaki "
        "jaka jakie jaką jakim jakiego jakiej jakich który która które którą którym którego "
        "której czyj czyja czyje",
        "a i ale więc to no do dla na o od po przez w z za",
        "wiesz wie wiecie powiedzieć powiesz pamiętasz pamięta rozumiesz widzisz",
        "jeśli jeżeli gdy kiedy skoro",
    ),
    "pt": Grammar(
        "quem que quê qual quais onde aonde cadê quando como porque porquê quanto quanta quantos "
        "quantas",
        "e mas então o a até com de desde em para pra por sobre",
        conditions="quando",
    ),
    "ru": Grammar(
        "кто кого кому кем ком что чего чему чем чём где куда откуда когда почему зачем отчего "
        "как сколько какой какая какое какие какого какую каком каким каких который котором чей "
        "чья чьё чье чьи",
        "а и но ну так в во для до за из к на о об от по с со у",
        "знаешь знаете знает сказать скажете подскажете помнишь помните понимаешь понимаете "
        "думаешь думаете видишь видите правда уверен уверена уверены",
        "если когда раз",
    ),
}
# fmt: on


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ASKING = _words("""
    who whom whose what which where when why how whoever whatever wherever whence whither
""")
AUXILIARIES = _words("""
    am is are was were do does did have has had can could may might must shall should will would
    isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't can't cannot couldn't
    mustn't shouldn't won't wouldn't ain't
""")
SUBJECTS = _words("i you he she it we they there this that these those anyone anybody someone")
CONJUNCTIONS = _words("and but or so then")
LEADING = CONJUNCTIONS | _words("""
    well now oh ok okay hey hi hello yes no um uh please also just exactly anyway about at by for
    from in of on since to under until with
""")
# After "when" or "where", these show that it asks. Otherwise it sets a scene: "When it rains, ...".
ASKING_ON = AUXILIARIES | _words("about and else exactly from next now on or precisely then to")
# With these, "or" offers no choice: "Is there any milk or cream?", "a day or two".
INDEFINITE = _words("""
    any anyone anybody anything ever either whether if more sooner something someone somewhere
    so two three
""")


def classify(words: Sequence[Word], language: str) -> Question | None:
    """Of a sentence that ends in a question mark. None in a language that has no rules here."""
    clauses: list[Clause] = [[]]
    for word in words:
        clauses[-1].append(word.text.lower())
        clauses += [[]] * (word.after != GAP)
    clauses = [clause for clause in clauses if clause]
    if is_english(language):
        return _english(clauses)
    grammar = GRAMMARS.get(language.partition("-")[0])
    return _by_first_words(clauses, grammar) if grammar else None


def is_english(language: str) -> bool:
    return language.partition("-")[0] in ("english", "en")


def _past(clause: Clause, leading: frozenset[str]) -> Clause:
    return next((clause[at:] for at, word in enumerate(clause) if word not in leading), [])


def _by_first_words(clauses: list[Clause], grammar: Grammar) -> Question:
    for count, clause in enumerate(clauses, 1):
        parts = [part for word in clause for part in word.split("'")]  # d'où, qu'est
        first = "".join(_past(parts, _words(grammar.leading))[:1])
        if first in _words(grammar.conditions) and any(len(c) > 1 for c in clauses[count:]):
            continue
        if first in _words(grammar.asking):
            return Question.OPEN
        if _words(grammar.reporting) & set(clause):
            break
    return Question.YES_NO


def _english(clauses: list[Clause]) -> Question:
    """The first clause that asks decides, unless a later one plainly asks anew."""
    found, asked, whole = None, 0, False
    for index, clause in enumerate(clauses):
        words = _past([part for word in clause for part in _uncontracted(word)], LEADING)
        kind = _opening(words, found is None)
        anew = clause[0] in CONJUNCTIONS or (whole and _inverted(words[:3]) is not None)
        if kind and (found is None or anew):
            found, asked = kind, index
        # "What, if anything, do you want?" has its verb in a later clause.
        whole = whole or bool(found and AUXILIARIES & set(words))
    rest = [word for clause in clauses[asked:] for word in clause]
    if found is not Question.OPEN and "or" in rest[1:-1] and not INDEFINITE & set(rest):
        return Question.CHOICE
    return found or Question.YES_NO


def _uncontracted(word: str) -> Clause:
    stem, mark, _ = word.partition("'")
    return [stem, "is"] if mark and stem in ASKING else [word]


def _inverted(words: Clause) -> int | None:
    """Where an auxiliary first stands before its subject."""
    pairs = enumerate(pairwise(words))
    return next((at for at, (a, b) in pairs if a in AUXILIARIES and b in SUBJECTS), None)


def _opening(words: Clause, first: bool) -> Question | None:
    if len(words) > 1 and words[0] in AUXILIARIES:
        return Question.YES_NO
    if words and words[0] in ASKING:
        scene = words[0] in ("when", "where") and not (set(words[1:2]) <= ASKING_ON)
        scene = scene and words[1:3] not in (["the", "hell"], ["in", "the"])
        # "What you said was true?"
        if not (scene or (SUBJECTS & set(words[1:2]) and AUXILIARIES & set(words))):
            return Question.OPEN
    # The comma before the question is often left out: "If it rains what do we do?"
    if first and (at := _inverted(words)):
        return Question.OPEN if ASKING & set(words[max(at - 2, 1) : at]) else Question.YES_NO
    return None
