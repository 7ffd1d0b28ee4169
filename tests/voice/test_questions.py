import pytest

from fastspeech_spe.text import FrontEnd
from fastspeech_spe.voice.questions import Question, classify

YES_NO = """
    Is it far? | Can't you come? | You're leaving already? | Really? | You did what?
    It's late, isn't it? | You know the way, right? | Maria, are you awake? | Are you awake, Maria?
    Do you know where it is? | Will, is that you?
    When you get home, can you call me? | When the rain stops, is the game on?
    When you get home can you call me? | What you told me was true? | Have you met Tom, who sings?
    The man, who is my friend, did he come? | What's that, is it a bird?
    Where did you go, and did you like it? | Is there any milk or cream? | Can it wait a day or two?
"""
OPEN = """
    Why? | Who's there? | What about you? | How come? | Where's the key, Maria? | When is it?
    Maria, where are you going? | Maria where are you going? | Well, so, how did it go?
    If it rains, what do we do? | If it rains what do we do? | When it rains, where do they go?
    To whom am I speaking? | In which year was it built? | What, if anything, do you want?
    Which of these, in your view, is the best? | Did you go, and why? | Where on earth is it?
    Will, how'd you know? | She asked: "Why is it so?" | Which is it, tea or coffee?
"""
CHOICE = "Do you want tea or coffee? | Are you coming or not? | Red, green, or blue?"
OTHERS = {
    "de": (
        "Kommst du mit? | Weißt du, wo er wohnt? | Wenn es regnet, bleibst du hier?",
        "Wo wohnst du? | Hans, mit wem sprichst du? | Wenn du es weißt, warum fragst du?",
    ),
    "es": ("¿Vienes? | ¿Sabes dónde está? | ¿Que no viene?", "Juan, ¿por qué no vienes?"),
    "fr": (
        "Est-ce qu'il vient ? | Quand tu arrives, tu m'appelles ?",
        "Qu'est-ce que c'est ? | D'où viens-tu ? | Quand pars-tu, Marie ?",
    ),
    "it": ("Vieni con noi?", "Dov'è la stazione? | Con chi parli?"),
    "nl": ("Weet je, waar hij woont?", "Waar woon je?"),
    "pl": ("Czy wiesz, gdzie on jest?", "Gdzie on jest?"),
    "pt-br": ("Você vem?", "O que é isso?"),
    "ru": ("Ты знаешь, где он?", "Маша, а где он?"),
    "en-gb": ("Is it far?", "How far is it?"),
}


def cases(language, kinds):
    return [
        (language, text.strip(), kind)
        for kind, texts in zip(Question, kinds, strict=False)
        for text in texts.strip().replace("\n", "|").split("|")
    ]


@pytest.mark.parametrize(
    ("language", "text", "kind"),
    cases("english", (YES_NO, OPEN, CHOICE))
    + [case for language, kinds in OTHERS.items() for case in cases(language, kinds)]
    + [("fi", "Tuletko mukaan?", None)],
)
def test_a_question_is_known_by_its_words(language, text, kind):
    assert classify(FrontEnd("phones", language).words(text), language) is kind
