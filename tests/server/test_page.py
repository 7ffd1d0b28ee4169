"""The page, in Chromium."""

import re
import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from fastspeech_spe import Voice
from fastspeech_spe.server import Catalog, protocol
from fastspeech_spe.voice.controls import LIMITS

WORD = 40 * 256 / 22_050  # seconds of a ToneVoice's word
MARKUP = "<img/src=x>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, start):  # after `start`, so that it closes before the server does
    page, errors = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def speak(page, text):
    page.get_by_label("Text").fill(text)
    page.keyboard.press("Control+Enter")


def test_speak_listen_and_download_by_keyboard(page, start, tone_voice):
    voice = tone_voice(["ann", MARKUP])
    url, requested, logged = start(Catalog({"duo": voice})), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: logged.append((message.type, message.text)))
    page.goto(url)
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(f"300 {MARKUP} 500")
    press(page, "Tab", "ArrowDown", "Tab", "ArrowRight", "Tab", "ArrowLeft", "Tab", "End")
    press(page, *["Tab"] * (len(LIMITS) - 2), "Enter")

    expect(page.locator(".word")).to_have_text(["300", MARKUP, "500"])
    expect(page.locator("h2")).to_have_text(f"duo/{MARKUP}")
    changed = {"speaker": MARKUP, "speed": 1.05, "pitch": -0.5, "energy": 12, "seed": 0}
    assert voice.calls == [protocol.DEFAULTS | changed]
    expect(page.locator(".said")).to_have_text(f"300 {MARKUP} 500")
    expect(page.locator(".settings")).to_contain_text("speed 1.05× · pitch -0.5 st")
    expect(page.locator("audio")).to_have_js_property("ended", True)
    assert page.locator("audio").evaluate("a => a.duration") == pytest.approx(3 * WORD, abs=0.01)

    # The voice's mel is loud in band 10, counted from the bottom, for the first half of each word.
    canvas = page.locator("canvas").nth(2)
    red = "(c, at) => c.getContext('2d').getImageData(...at, 1, 1).data[0]"
    assert [canvas.evaluate(red, at) for at in ([5, 69], [30, 69], [5, 10])] == [252, 0, 0]
    word = page.locator(".word").nth(2)
    assert word.bounding_box()["x"] == pytest.approx(canvas.bounding_box()["x"], abs=1)

    press(page, "Tab", "Tab", "Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    name = "duo-img-src-x_300-img-src-x-500_speed1.05_pitch-0.5_energy12.wav"
    assert download.value.suggested_filename == name
    assert soundfile.info(download.value.path()).duration == pytest.approx(3 * WORD, abs=1e-3)

    for _ in range(8):  # the player has several stops of its own
        if not page.locator(".spectrogram:focus").count():
            page.keyboard.press("Tab")
    press(page, "Home", "ArrowRight")
    expect(page.locator(".word.current")).to_have_text(MARKUP)
    page.keyboard.press("Space")
    expect(page.locator(".word.current")).to_have_text("500")
    assert all(address.removeprefix("blob:").startswith((url, "data:")) for address in requested)
    assert "error" not in dict(logged)


def test_arms_stand_side_by_side_and_play_in_turn(page, start, tone_voice):
    arms = {name: tone_voice() for name in ("none", "pe", "spe")}
    page.goto(start(Catalog(arms, {"study": list(arms)})))
    speak(page, "440")
    expect(page.locator("h2")).to_have_text(list(arms))
    assert [voice.spoken for voice in arms.values()] == [["440"]] * 3
    for player in page.locator("audio").all():
        expect(player).to_have_js_property("ended", True)

    page.evaluate(
        "played = []; addEventListener('play', e => played.push(e.target.ariaLabel), true)"
    )
    page.get_by_role("button", name="Play all").click()
    expect(page.locator(".take").last).to_contain_class("playing")
    assert page.evaluate("played") == [f"Speech by {name}" for name in arms]

    def distinct(axis):
        return len({card.bounding_box()[axis] for card in page.locator(".take").all()})

    assert (distinct("x"), distinct("y")) == (3, 1)
    page.set_viewport_size({"width": 320, "height": 700})
    assert (distinct("x"), distinct("y")) == (1, 3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_key_errors_and_stopping(page, start, voice, eventually):
    url = start(api_key="right")
    page.goto(url)
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("That API key is wrong.")
    page.get_by_label("API key").fill("right")
    page.keyboard.press("Enter")

    speak(page, "unspeakable")
    expect(page.get_by_role("alert")).to_have_text("There is nothing to speak.")

    speak(page, "wait 440")
    assert voice.waiting.wait(20)
    page.keyboard.press("Escape")
    eventually(lambda: page.request.get(f"{url}/health").json()["requests"] == 0)
    expect(page.get_by_role("status")).to_have_text("Stopped.")
    expect(page.get_by_role("alert")).to_be_empty()


def test_speakers_stand_side_by_side_too(page, start, tone_voice):
    voice = tone_voice(["ann", "bob"])
    page.goto(start(Catalog({"duo": voice})))
    page.get_by_label("Voice").select_option(label="duo: side by side")
    speak(page, "440")
    expect(page.locator("h2")).to_have_text(["duo/ann", "duo/bob"])
    assert [call["speaker"] for call in voice.calls] == ["ann", "bob"]


def test_a_long_text_is_one_take_that_can_be_scrolled_as_it_plays(page, url, voice, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_CHARACTERS", 40)
    words = [str(hz) for hz in range(300, 3300, 100)]
    page.goto(url)
    speak(page, " ".join(words))
    expect(page.locator(".word")).to_have_text(words)
    assert voice.spoken == words and len(voice.calls) == 4

    view = page.locator(".spectrogram")
    view.evaluate("view => { view.scrollLeft = 200 }")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(page.locator(".take")).to_contain_class("playing")
    assert view.evaluate("view => view.scrollLeft") == 200

    with page.expect_download() as download:
        page.get_by_role("link").click()
    audio, rate = soundfile.read(download.value.path())
    assert len(audio) / rate == pytest.approx(30 * WORD, abs=1e-3)
    view.press("End")
    start = page.locator("audio").evaluate("a => (a.pause(), a.currentTime)")
    assert start == pytest.approx(29 * WORD, abs=0.45)
    assert np.abs(np.fft.rfft(audio[-8000:], rate)).argmax() == 3200


def test_a_document_is_read_whole_and_its_spoken_word_is_highlighted(page, start, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_CHARACTERS", 40)
    page.goto(start(Catalog({"bundled": Voice.load()})))
    speak(
        page, f"<h1>😀 Fares</h1><script>{'no. ' * 30}</script><p>Dr. Li paid $12.50 &lt;b&gt;.</p>"
    )
    said, audio = page.locator(".said"), page.locator("audio")
    expect(said).to_have_text("😀 Fares Dr. Li paid $12.50 <b>.", timeout=30_000)
    audio.evaluate("a => { a.playbackRate = 8 }")
    expect(said.locator(".current")).to_have_text("<b>.", timeout=30_000)  # as it plays
    said.get_by_text("$12.50").click()
    audio.evaluate("a => a.pause()")
    page.locator(".spectrogram").press("End")
    for word, item in [("cents", "$12.50"), ("fifty", "$12.50")]:
        page.locator(".spectrogram").press("ArrowLeft")
        expect(page.locator(".word.current")).to_have_text(word)
        expect(said.locator(".current")).to_have_text(item)
    said.get_by_text("Fares").click()
    expect(said.locator(".current")).not_to_have_text("$12.50")
    speak(page, f"<speak>{'Go on. ' * 9}\n<p>x</speak>")
    expect(page.get_by_role("alert")).to_contain_text("Line 2, column")


def test_parts_end_where_a_reader_would(page, url):
    page.goto(url)
    split = "async text => (await import('./page/parts.js')).inParts(text, 40)"
    for parts in [
        ["It was very late that day. ", "Ask Dr. Lee about it."],
        ["A heading of some length\n\n", "It rains. We stay at home."],
        ["Say it just like this ", "{T AH0 M EY1 T OW2 Z} now"],
        ["We will now take a little ", "rest. [pause 2s] Go on"],
        ["a" + "😀" * 19, "😀😀"],
    ]:
        assert page.evaluate(split, "".join(parts)) == parts


def test_errors_come_into_view_and_leave_no_result_looking_current(page, url, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_FILE_MINUTES", 2.5 * WORD / 60)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(url)
    alert, earlier = page.get_by_role("alert"), page.get_by_text("Earlier result")
    speak(page, "440")
    expect(page.locator(".take")).to_be_in_viewport(ratio=0.99)
    expect(earlier).to_be_hidden()
    for text, message in [("1 2 3", "A finished file holds at most"), ("...", "nothing to speak")]:
        page.evaluate("scrollTo(0, 0)")
        speak(page, text)
        expect(alert).to_contain_text(message)
        expect(alert).to_be_in_viewport(ratio=0.99)
        expect(earlier).to_be_visible()
    page.keyboard.type("x")
    expect(alert).to_be_empty()


def test_the_form_outlasts_a_reload_a_restart_and_the_key(page, start, tone_voice):
    voices = {name: tone_voice() for name in ("first", "second", "third")}
    url = start(Catalog({name: voices[name] for name in ("first", "second")}))
    page.goto(url)
    page.get_by_label("Text").fill("300")
    page.get_by_label("Voice").select_option(label="second")
    page.get_by_label("Pitch").fill("-3.5")
    page.reload()
    page.goto(f"{url}/health")
    page.go_back()
    expect(page.get_by_label("Text")).to_be_focused()

    def restart(*names):
        start.stop()
        start(Catalog({n: voices[n] for n in names}), "right", port=int(url.rpartition(":")[2]))
        page.get_by_role("button", name="Speak").click()

    restart("third", "second")
    page.get_by_label("API key").fill("right")
    page.keyboard.press("Enter")
    expect(page.locator("option")).to_have_text(["third", "second"])
    page.keyboard.press("Control+Enter")
    expect(page.locator("h2")).to_have_text("second")
    assert voices["second"].spoken == ["300"] and voices["second"].calls[0]["pitch"] == -3.5
    restart("first")
    expect(page.get_by_role("alert")).to_contain_text("no longer has the voice second")
    expect(page.locator("option")).to_have_text(["first"])


def test_a_server_that_hangs_or_stops_is_reported(page, start, voice, caplog):
    page.clock.install()
    page.goto(start())
    alert = page.get_by_role("alert")
    speak(page, "wait")
    assert voice.waiting.wait(20)
    for _ in range(3):
        page.clock.run_for(2000)
        page.wait_for_timeout(100)
    expect(page.get_by_role("status")).to_have_text("Speaking…")
    page.clock.run_for(12_000)
    expect(alert).to_contain_text("may be hung")
    start.stop()
    expect(alert).to_have_text(re.compile("server stopped|connection was lost"))
    page.keyboard.press("Control+Enter")
    expect(alert).to_contain_text("The server does not answer")
    assert not [record for record in caplog.records if record.exc_info]


def test_a_page_on_another_port_is_answered_only_if_allowed(page, start):
    other = start()
    page.goto(f"{other}/health")
    ask = """url => fetch(`${url}/v1/audio/speech`, {
        method: "POST", body: '{"input": "440"}',
        headers: {"Content-Type": "application/json", Authorization: "Bearer right"},
    }).then(answer => answer.headers.get("X-Voice"), () => "blocked")"""
    assert page.evaluate(ask, start()) == "blocked"
    assert page.evaluate(ask, start(api_key="right", origins=(other,))) == "tones"
