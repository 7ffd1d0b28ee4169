"""From the ids that Piper gives a voice, one for each of espeak-ng's code points, to its tokens."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from fastspeech_spe.export.espeak_english import english_rules
from fastspeech_spe.export.rewriting import Rewriter, Rule
from fastspeech_spe.phones import LETTERS, Phone
from fastspeech_spe.phones.ipa import PAIRS, SYLLABIC, VOWELS
from fastspeech_spe.text.espeak.library import spoken_words
from fastspeech_spe.tokens import GAP, START
from fastspeech_spe.voice.info import VoiceInfo

# In the order of Piper's own ids, which some programs assume. `_` pads, `^` begins and `$` ends.
_PIPERS = (
    "_^$ !'(),-.:;?abcdefhijklmnopqrstuvwxyzæçðøħŋœǀǁǂǃɐɑɒɓɔɕɖɗɘəɚɛɜɞɟɠɡɢɣɤɥɦɧɨɪɫɬɭɮɯɰɱɲɳɴɵɶɸɹɺɻ"
    "ɽɾʀʁʂʃʄʈʉʊʋʌʍʎʏʐʑʒʔʕʘʙʛʜʝʟʡʢʲˈˌːˑ˞βθχᵻⱱ0123456789\u0327\u0303\u032a\u032f\u0329ʰˤε↓#"
    '"↑\u033a\u033bgʦX\u031d\u030aɝʷ'
)
_FIRST_FREE_ID = 166  # Piper has diphthongs before it, which it sends only to voices that ask
# The rest of ASCII and of the IPA. Voices in one folder share these ids, so add only at the end.
_OTHERS = [*map(chr, [*range(0x21, 0x7F), *range(0x250, 0x370)]), *"Φᵐⁿᵑᵝᶑ"]
_OTHERS = [symbol for symbol in _OTHERS if symbol not in _PIPERS]
IDS = {s: i for i, s in enumerate(_PIPERS)} | {s: i for i, s in enumerate(_OTHERS, _FIRST_FREE_ID)}

PUNCTUATION = {".": ".", "?": "?", "!": "!", ",": ",", ";": ",", ":": ","}  # with its token
EDGES, STRESSES = "^$ " + "".join(PUNCTUATION), "ˈˌ"
# Symbols as our own front end reads them, between two letters.
READ = {s: "".join(spoken_words(f"p{s}p")[0])[1:-1] for s in IDS}
READ |= {"ˈ": "ˈ", "'": "ˈ", "ˌ": "ˌ"}
_PLAIN = {*"".join(READ.values())} - {*VOWELS, *STRESSES, SYLLABIC}
CLASSES = {  # a word's edge, a vowel, a stress mark, a consonant, and any other mark or a tone
    "#": EDGES,
    "V": VOWELS,
    "S": STRESSES,
    "C": "".join(sorted(_PLAIN & LETTERS.keys())),
    "M": "".join(sorted(_PLAIN - LETTERS.keys())),
}
# What can lie between a stress mark and its vowel, as in Russian's ˈju.
_ONSETS = ("", "C", "CM", "CC")


class EspeakInput(nn.Module):
    """Three rewrites: each code point alone; the spelling that our front end has; the tokens."""

    def __init__(self, info: VoiceInfo) -> None:
        super().__init__()
        letters = [Rule(s, s if s in EDGES else READ[s]) for s in IDS]
        spelling = english_rules(info) if info.language == "english" else _spelling(info)
        kept = [Rule(s, s) for s in sorted({*EDGES, *"".join(READ.values())})]
        tokens = {token: info.ids[info.stand_in(token)] for token in PUNCTUATION.values()}
        tokens = info.ids | tokens | {GAP: info.ids[info.stand_in(GAP)]}
        self.rewrites = nn.Sequential(
            Rewriter(letters, IDS, IDS),
            Rewriter([*spelling, *kept], IDS, IDS, CLASSES),
            Rewriter([*_pauses(), *_phones(info)], IDS, tokens, CLASSES),
        )
        self.start = torch.tensor([info.ids[START]])
        self.begin, self.end = torch.tensor([IDS["^"]]), torch.tensor([IDS["$"]])

    def forward(self, ids: Tensor) -> Tensor:
        framed = torch.cat([self.begin, ids, self.end])  # with a lexicon, sherpa-onnx sends neither
        return torch.cat([self.start, self.rewrites(framed)])


def _spelling(info: VoiceInfo) -> Iterator[Rule]:
    yield Rule("c\u0327", "ç")
    yield from (Rule("ʲ", "j", before) for before in "#S")
    if any(Phone.of(token).tone for token in info.heard):  # espeak-ng spells tone 3 as the vowel
        yield from (Rule("ɜ", "3", before) for before in ("V", "V.", "VM", "VC", "VMC", SYLLABIC))
    # Some phones' names have punctuation in them. Real punctuation ends the clause.
    heard = "".join(info.heard)
    for symbol, ends in {".": ("$", " $"), "?": ("$", " $"), ":": " $", "^": ""}.items():
        if READ[symbol] in heard:
            yield from (Rule(symbol, symbol, after=end) for end in ends)
            yield from (Rule(symbol, READ[symbol], before) for before in "VCMS ")


def _pauses() -> Iterator[Rule]:
    """One token between two words. sherpa-onnx may send several sentences, each with ^ and $."""
    for mark, token in PUNCTUATION.items():
        yield from (Rule(mark, [token]), Rule(GAP, "", after=mark))
        yield from (Rule("$", "", before) for before in (mark, mark + GAP))
    yield from (Rule("$", "", "$"), Rule("$", "."))
    yield from (Rule(GAP, "", "#"), Rule(GAP, "", after="$"), Rule(GAP, GAP))


def _phones(info: VoiceInfo) -> Iterator[Rule]:
    """Longest first. A mark that the voice has not heard on its letter is dropped."""
    sounds = {*LETTERS, *PAIRS, *(Phone.of(token).sound for token in info.heard)}
    rules = []
    for token in info.heard:
        if (phone := Phone.of(token)).tone:  # Piper sends a tone's first digit alone
            rules.append(Rule(phone.sound + phone.tone[0], [token]))
    for sound in sorted(sounds - {*EDGES}):
        for stress in STRESSES * Phone.of(sound).syllabic:
            rules += [Rule(sound, info.stand_ins(stress + sound), stress + o) for o in _ONSETS]
        rules.append(Rule(sound, info.stand_ins(sound)))
    known = (rule for rule in rules if IDS.keys() >= {*rule.old})
    yield from sorted(known, key=lambda rule: -len(rule.old))
