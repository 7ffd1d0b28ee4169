"""espeak-ng's American English, respelled as CMUdict has it, which is what our voices learn from.

espeak-ng writes speech as it sounds: with flaps and glottal stops, and small words weakened and run
together. A voice trained on CMUdict does all that itself, given the dictionary's plain forms.
"""

import re
from collections.abc import Iterator

from fastspeech_spe.export.rewriting import Rule
from fastspeech_spe.files import read_text
from fastspeech_spe.phones import to_ipa
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.english.dictionary import CMUDICT, look_up
from fastspeech_spe.text.rules import table
from fastspeech_spe.tokens import GAP
from fastspeech_spe.voice.info import VoiceInfo

NUMBERS = 2100  # those that a dictionary lists, so that it has the years

# The words that espeak-ng weakens, each with its forms. Those with "the" are in _BEFORE_THE.
_WEAK = table("""
    about=ɐbˌaʊt, above=əbˌʌv, across=əkɹˌɑːs, already=ɔːlɹˌɛdi, am=æm, among=ɐmˌʌŋ
    amongst=ɐmˌʌŋst, an=ɐn, and=ænd ɐnd, any=ˌɛni, are=ɑːɹ, as=æz ɐz, at=æt, be=biː
    became=bɪkˌeɪm, become=bɪkˌʌm, been=bˌɪn, before=bᵻfˌɔːɹ bᵻfˌoːɹ, behind=bᵻhˌaɪnd
    being=bˌiːʲɪŋ bˌiːɪŋ, below=bᵻlˌoʊ, beneath=bᵻnˌiːθ, beside=bᵻsˌaɪd, between=bᵻtwˌiːn
    beyond=bᵻjˌɔnd, but=bˌʌt, by=baɪ, can=kæn, could=kʊd, doing=dˌuːɪŋ, down=dˌaʊn, far=fˌɑːɹ
    for=fɔːɹ foːɹ, from=fɹʌm, get=ɡɛt, go=ɡˌoʊ, goes=ɡoʊz, going=ɡˌoʊɪŋ, gone=ɡɔn, got=ɡɑːt
    had=hæd hˌæd, has=hɐz, have=hæv, having=hˌævɪŋ, he=hiː, he'd=hiːd, he'll=hiːl, he's=hiːz
    her=hɜː, him=hˌɪm, his=hɪz, how=hˌaʊ, I=aɪ, I'd=aɪd, I'll=aɪl, I'm=aɪm, I've=aɪv, if=ɪf, in=ɪn
    into=ˌɪntʊ, is=ɪz, it=ɪt, it'll=ˌɪɾəl, its=ɪts, made=mˌeɪd, make=mˌeɪk, makes=mˌeɪks
    making=mˌeɪkɪŋ, me=mˌiː, might=mˌaɪt, much=mˌʌtʃ mʌtʃ, my=maɪ, near=nˌɪɹ, nearest=nˌɪɹɪst
    nearly=nˌɪɹli, no=nˌoʊ, not=nˌɑːt, of=ʌv əv, on=ˌɔn ˈɔn, one=wˌʌn, onto=ˌɑːntʊ, or=ɔːɹ
    our=ˌaʊɚ, over=ˌoʊvɚ, per=pɜː, put=pˌʊt, shall=ʃˌæl, she=ʃiː, she'd=ʃiːd, she'll=ʃiːl
    she's=ʃiːz, should=ʃˌʊd, sir=sˌɜː, so=sˌoʊ, some=sˌʌm, than=ðɐn, that=ðæt, that's=ðæts
    them=ðˌɛm, there=ðɛɹ, there's=ðɛɹz, these=ðiːz, they=ðeɪ, they'd=ðeɪd, they'll=ðeɪl
    they've=ðeɪv, this=ðɪs, those=ðoʊz, though=ðˌoʊ, through=θɹuː, to=tə tʊ tuː
    together=təɡˌɛðɚ, under=ˌʌndɚ, up=ˌʌp, upon=əpˌɑːn, us=ˌʌs, was=wʌz, we=wiː, we'd=wiːd
    we'll=wiːl, we're=wɪɹ, we've=wiːv, went=wɛnt, were=wɜː, weren't=wˌɜːnt, what=wʌt wˌʌt
    what's=wʌts, when=wɛn wˌɛn, where=wˌɛɹ, which=wˌɪtʃ, while=wˌaɪl, who=hˌuː, whose=hˌuːz
    why=wˌaɪ, will=wɪl, with=wɪð, within=wɪðˌɪn, without=wɪðˌaʊt, won't=woʊnt, would=wʊd, you=juː
    you'd=juːd, you'll=juːl, you've=juːv, your=jʊɹ
    at a=æɾə, could have=kˌʊdɐv, did not=dɪdnˌɑːt, do not=duːnˌɑːt, does not=dʌznˌɑːt, for a=fɚɹə
    for an=fɚɹən, had been=hɐdbɪn, had to=hædtə hædtʊ, has been=hɐzbɪn hˈæzbiːn, has not=həznɑːt
    have been=hɐvbɪn, I am=aɪɐm, I shall=aɪʃˌɐl, in which=ɪnwˌɪtʃ, may have=mˌeɪhɐv
    might have=mˌaɪthɐv, not a=nˌɑːɾə, not have=nˌɑːɾɐv, of a=əvə, of an=əvən, out of=ˌaʊɾəv
    should have=ʃˌʊdəv, than a=ðˌænə, that a=ðˌæɾə, that it=ðˌɐɾɪt, there are=ðɛɹˌɑːɹ
    there was=ðɛɹwˌʌz, there were=ðɛɹwˌɜː, to be=təbi, was a=wʌzɐ, we shall=wiːʃˌɐl
    would have=wʊdhɐv, would have to=wʊdhˌævtə
""")
_BEFORE_THE = table("for=fɚ, from=fɹʌm, in=ɪn, of=ʌv, on=ɔn, that=ðæt, was=wʌz, with=wɪð")
# Before a vowel a word's last sound changes, or links to the next.
_LINKED = {"t": "ɾ", "ɜː": "ɜːɹ", "ɚ": "ɚɹ", "i": "iʲ", "iː": "iːʲ", "aɪ": "aɪʲ", "ɪ": "ɪʲ"}

# The first that fits is taken. In a context, V is a vowel, C a consonant, S a stress mark and # a
# word's edge.
_SOUNDS = [
    *(Rule(old, "t") for old in "ɾʔ"),
    *(Rule(f"{old}\u0329", f"ə{old}") for old in "nlm"),
    *(Rule(old, "ɚ") for old in ("ɜːɹ", "ɜː", "ɚɹ")),
    Rule("oː", "ɔ"),
    Rule("iəɹ", "ɪɹ"),
    Rule("æ", "ɛ", "ˈ", "ɹ"),
    Rule("ɐ", "ə"),
    Rule("ʊ", "ə", "j", "C"),
    *(Rule("ɛ", "ɪ", "#", after) for after in ("ks", "ɡz", "s")),
    *(Rule("ɪ", "i", "C", after) for after in ("#", "V", "ʲ", "SV")),
    *(Rule(old, "ə", "C", after) for old in "ᵻɪ" for after in ("ɾ", "t", "f", "s#", "dʒ#", "n#")),
    Rule("ᵻ", "ɪ"),
    Rule("x", "k"),
    Rule("r", "ɹ"),
    Rule("ɬ", "l"),
    *(Rule(mark, "") for mark in "ːʲ"),
]


def _spelled(front_end: FrontEnd, text: str) -> str:
    return GAP.join("".join(map(to_ipa, word.tokens)) for word in front_end.words(text))


def english_words(info: VoiceInfo) -> dict[str, str]:
    """A dictionary in IPA, for a program that has no espeak-ng."""
    listed = re.findall(r"^[a-z][a-z']*(?= )", read_text(CMUDICT.path), re.MULTILINE)
    words = {word: "".join(map(to_ipa, look_up(word))) for word in listed}
    front_end = FrontEnd(lexicon=info.lexicon)
    own = (word for word in info.lexicon if re.fullmatch("[a-z']+", word))
    return words | {word: _spelled(front_end, word) for word in (*own, *map(str, range(NUMBERS)))}


def english_rules(info: VoiceInfo) -> Iterator[Rule]:
    front_end = FrontEnd(lexicon=info.lexicon)

    def spelled(words: str) -> str:
        """As in the middle of a sentence, before a consonant."""
        return _spelled(front_end, f"{words} things").rpartition(GAP)[0]

    whole = {form: spelled(words) for words, forms in _WEAK.items() for form in forms.split()}
    whole["ðɪ"] = "ði"
    for word, form in _BEFORE_THE.items():
        whole |= {f"{form}ðə": f"{spelled(word)} ðə", f"{form}ðɪ": f"{spelled(word)} ði"}
    for form, said in whole.items():
        linked = [
            form.removesuffix(end) + new for end, new in _LINKED.items() if form.endswith(end)
        ]
        yield from (Rule(old, said, "#", "#") for old in (form, *linked))
    yield from _SOUNDS
