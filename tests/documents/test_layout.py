"""Markdown, HTML and the layout of plain text."""

import random
import re
from itertools import groupby, pairwise

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.documents import Document
from fastspeech_spe.documents.kinds import guessed_kind
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.lines import HEADING, ITEM, PARAGRAPH, SCENE

MARKDOWN = [
    ('See [the guide](http://a.org/x "tip") ![cat](c.png)now.', "see the guide now."),
    ("A [link][1], <!-- no --> a note.[^n]\n\n[1]: http://a.org", "a link, a note."),
    ("Go to <https://www.example.org/a/b?c=1>.", "go to example dot org."),
    ("Tom &amp; Jerry&#39;s \\*own\\*", "tom and jerry's own."),
    (
        "If a < b, List<T> or x<y and y>z",
        "if a less than b, list t or x less than y and y greater than z.",
    ),
    ("---\ntitle: Unsaid\n---\n# Title\nText", "title. text."),
    ("---\nSaid\n\n---\nToo", "said. too."),
    ("3. Mix\n1. Bake\n   - [x] well", "three, mix. four, bake. well."),
    ("It is long enough to be a line of wrapped prose, which\ngoes on.", None),
    ("Dear Ann\nThanks.", "dear ann. thanks."),
    ("|Name|Age|\n|-|-|\n|Ann|1|\n|Bob|200|", "name, age. ann, one. bob, two hundred."),
    (
        "|Plan|Cost|Help|\n|-|-|-|\n|Pro|$5|✓|\n|Free|—|✗|",
        "plan, cost, help. pro, cost, five dollars, help, yes. free, help, no.",
    ),
    ("```py\nif a == b * 2:\n    go_on(x)  # now\n}\n```", "if a equals b times two. go on x now."),
    ("Run `ls -l`, or use `|`.", "run ls dash l, or use vertical bar."),
    ("> [!NOTE]\n> It is\n> so.", "note. it is so."),
    ("<div>\n<script>alert(1)</script>\nShown\n</div>", "shown."),
    ("# Title {#id}\n\n* * *\n\nText", "title. text."),
]
HTML = [
    ("<title>No</title><style>p {}</style><p>One<p>Two<script>a<b</script>", "one. two."),
    ("<nav>Home</nav><h1>Title</h1><main>Text</main><footer>Legal</footer>", "title. text."),
    ('<p hidden>a</p><p style="display: none">b</p><i aria-hidden="true">c</i>Seen', "seen."),
    ("un<b>believ</b>able&nbsp;&lt;3 R&D", "unbelievable less than three r and d."),
    (
        'So.<sup><a href="#n">1</a></sup> So<a href="#n">[2]</a>.[3] Then<sup>4</sup>',
        "so. so. then.",
    ),
    ('Section <a href="#s">3</a><a class="headerlink" href="#s">¶</a>', "section three."),
    ("x<sup>2</sup>, 10<sup>6</sup>, 1<sup>st</sup>", "x squared, ten to the power of six, first."),
    ('<ol start="4"><li>Mix<li value="9"><p>Bake</ol>', "four, mix. nine, bake."),
    ("One<br>Two,<br>Three<br>four", "one. two, three, four."),
    ("<table><tr><td><h1>Only</h1><td>layout</table>", "only. layout."),
    ("<table>Stray<tr><td>a cell<td>more</table>", "stray. a cell. more."),
    ("<pre><span>a</span> =<span>=</span> b\nc</pre>", "a equals b. c."),
    (
        '<img alt="T">he <ruby>end<rt>no</rt></ruby><![if x]> <![CDATA[is]]><![endif]>',
        "the end is.",
    ),
    ("Fine if x <y then", "fine if x y then."),
    ('Cut <a href="http://a', "cut."),
]


@pytest.mark.parametrize(("text", "words"), MARKDOWN)
def test_markdown(said, text, words):
    assert said(text, "markdown") == (words or " ".join(text.lower().split()))
    assert said(text.replace("\n", "\r\n"), "markdown") == said(text, "markdown")


@pytest.mark.parametrize(("text", "words"), HTML)
def test_html(said, text, words):
    assert said(text, "html") == words


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *[(text, "text") for text in ("a < b", "a<b and c>d", "2 * 3", "my_file_name", "x[1][2]")],
        *[(text, "text") for text in ("<speaker> hi", "``so'' he said", "> 5 km", "Hi.\n- Bob")],
        *[(text, "markdown") for text in ("# Hi", "a `b`", "[a](b)", "a _b_", "|a|b|\n|-|-|")],
        *[(text, "markdown") for text in ("- a\n- b", "```\na\n```", "Go <b>on</b> now")],
        *[(text, "html") for text in ("<p>a</p>", "<!DOCTYPE html>a", '<?xml version="1"?><html>')],
        *[
            (text, "ssml")
            for text in ("\n <speak>a", '<?xml version="1.0"?><!-- a --><speak a="">')
        ],
    ],
)
def test_a_strings_kind_is_recognised(text, kind):
    assert guessed_kind(text) == kind


def test_a_files_kind_is_its_suffix_unless_it_is_ssml_or_is_overridden(said, tmp_path):
    for name in ("a.MD", "a.txt"):
        (tmp_path / name).write_text("```python\ngo\n```")
    assert said(tmp_path / "a.MD") == said(tmp_path / "a.txt", "markdown") == "go."
    assert "python" in said(tmp_path / "a.txt") and "python" in said(tmp_path / "a.MD", "text")
    (tmp_path / "a.MD").write_text('\ufeff<speak><sub alias="yes">no</sub></speak>')
    assert said(tmp_path / "a.MD") == said(iter((tmp_path / "a.MD").read_text())) == "yes."
    assert said("<b>a</b> &amp;", "text") == "b a slash b and amp."


def test_a_stream_is_read_no_further_than_its_first_sentence():
    chunks = iter(["\n", "<", "3 you. ", "How", " are you?"])
    assert next(Document.of(chunks).pieces(FrontEnd()))[-1].text == "you"
    assert list(chunks) == [" are you?"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("markdown", "Intro.\n\n## Head\nOne. Two.\n\n- a cat\n- a dog\n\nEnd.\n\n---\n\nLast.\n"),
        ("html", "Intro.<h4>Head</h4><p>One. Two.<ul><li>a cat<li>a dog</ul>End.<p>* * *<p>Last."),
        ("text", "Intro.\n\nHead\nOne. Two.\n\n- a cat\n- a dog\n\nEnd.\n\n+ + +\n\nLast.\n\n"),
        ("text", "Intro.\r\n\r\nHead\r\n====\r\nOne.\r\nTwo.\r\rA cat\rA dog\r\rEnd.\r⁂\rLast."),
    ],
)
def test_each_part_has_its_own_pause(read, markup, text):
    words = read(text, markup)
    rests = {"intro": PARAGRAPH, "head": HEADING, "two": PARAGRAPH, "cat": ITEM, "dog": PARAGRAPH}
    assert {w.text: w.rest for w in words if w.rest} == rests | {"end": SCENE}
    assert [w.text for w in words if w.lead and w.lead.rest] == ["head"]
    assert read(iter(text), markup) == words
    assert 0.3 < ITEM < PARAGRAPH < HEADING < SCENE


def test_wrapped_prose_has_no_rests_but_a_line_that_is_a_paragraph_has(read):
    line = "The old keeper climbed the narrow stairs of the tower every night."
    assert not any(word.rest for word in read(f"{line}\n{line[:-1]} and\n{line}", "text"))
    assert [word.rest for word in read(f"{line} {line}\n{line}", "text") if word.rest] == [
        PARAGRAPH
    ]


@pytest.mark.parametrize(
    ("markup", "text", "stressed"),
    [
        ("markdown", "I _never_ said **that one**", {"never": 1, "that": 2, "one": 2}),
        ("markdown", "**All of this paragraph is in bold type.**", {}),
        ("auto", "**All of this paragraph is in bold type.**", {}),
        ("markdown", "Read *Moby Dick* and *War and Peace*", {}),
        ("markdown", "# A *fine* title\n\n**Ingredients**\n\n*No!*", {"no": 1}),
        (
            "html",
            "On the <i>Titanic</i>, <em>Ann</em> was <i>so</i> <cite>ill</cite>",
            {"ann": 1, "so": 1},
        ),
    ],
)
def test_type_is_stressed_only_on_a_few_words(read, markup, text, stressed):
    assert {w.text: w.emphasis for w in read(text, markup) if w.emphasis} == stressed


def test_pauses_and_phones_work_in_markdown_but_not_in_code(read):
    words = read('# A\n{x|HH AY1} [pause 2s] [y](/wɪn/) <break time="1s"/> `[pause] {ZZ1 AH1}`')
    asked = [(w.tokens, w.pause) for w in words[1:3]]
    assert read("# A\n\n[pause 3s]\n\nB")[0].pause == 3
    assert asked == [(("HH", "AY1"), 2), (("W", "IH1", "N"), 1)] and words[3].text == "pause"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("auto", "“Dr. Ruiz” — *né* Li — paid [pause] $12.50 (&amp; {it’s|IH1 T S} well-known)!"),
        ("markdown", "> “**Dr.** Ruiz” — né Li — [paid](x) $12.50\n> (&amp; it’s well-known)![^1]"),
        (
            "html",
            "<p>&ldquo;Dr. <b>Ruiz</b>” — né\n  Li — paid $<i>12</i>.50 (&amp; it’s well-known)!",
        ),
        (
            "ssml",
            '<speak>“Dr. Ruiz” — <sub alias="nay">né</sub> Li — '
            "paid<break/>$12.50 (&amp; it’s well-known)!</speak>",
        ),
    ],
)
def test_captions_add_up_to_the_text_as_it_is_shown(read, markup, text):
    shown = "".join(word.caption for word in read(text, markup))
    assert shown.strip() == "“Dr. Ruiz” — né Li — paid $12.50 (& it’s well-known)!"


BITS = """
    <p> </p> <b> </b> <li> <ol> <table> <tr> <td> <th> </table> <br> <pre> </pre> <sup> </sup> <h2>
    <code> </code> &amp; &#233; * ** _ ` ``` # > - 1. | |-|-| [ ] (x) ](#y) [^1] [2] \\ é 😀 $5 Dr.
    . , ? " -- <!--c--> <a\thref="#n"> </a> [pause] 2 x ✓
""".split(" ")  # noqa: SIM905


@pytest.mark.parametrize("markup", ["markdown", "html", "auto"])
def test_planted_words_keep_their_places_amid_any_markup(read, markup):
    chance, found = random.Random(0), 0
    for _ in range(300):
        bits = chance.choices([*BITS, "\n", "\r\n\r\n", *[" zebra "] * 8], k=20)
        text = "So " + "".join(bit + " " * chance.randint(0, 1) for bit in bits)
        try:
            words = read(text, markup)
        except UserError as error:
            assert "never closed" in str(error)
            continue
        assert all(word.written == text[slice(*word.source)] for word in words)
        spans = [span for span, _ in groupby(word.source for word in words if word.written)]
        assert all(left[1] <= right[0] for left, right in pairwise(spans)), text
        zebras = [word for word in words if word.text == "zebra"]
        assert all("zebra" in word.written for word in zebras) or "<th>" in text, text
        found += len(zebras) - 0.9 * text.count("zebra")
    assert found > 0


def test_another_language(said):
    russian = FrontEnd("characters", "other")
    assert said("# Привет\n[мир](x) `a*b`", "markdown", russian) == "привет. мир a b."


@pytest.mark.parametrize(
    ("markup", "text", "message"),
    [
        ("html", "a\n" + "<div>" * 5000, "Line 2, column 1001: Elements are nested over 200"),
        ("markdown", ">" * 5000 + "a", "nested over 200"),
        ("html", '<p>a\n<a href="x>b</a>', "Line 2, column 1: This tag or comment is never closed"),
        ("html", '<!DOCTYPE html [<!ENTITY a "b">]>&a;', "Entities may not be declared"),
        ("html", " " * 10_000_001, "over 10,000,000 characters"),
        ("markdown", "a\n\nb {x|AH1 QQ}", "Line 3, column 6: 'QQ'"),
        ("markdown", "![a](b)\n\n* * *", "nothing to speak"),
        ("epub", "a", "must be a file"),
        ("rtf", "a", "must be one of"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, markup, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(text, markup)


def test_the_deepest_nesting_and_many_unclosed_paragraphs_are_read(said):
    assert said("<div><b>" * 99 + "deep", "html") == "deep."
    assert said("<p><font>so " * 500, "html") == " ".join(["so."] * 500)
