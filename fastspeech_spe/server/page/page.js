// From the form to the cards, and what the page says meanwhile.

import * as api from "./api.js";
import * as form from "./form.js";
import { hasMarkup, inParts } from "./parts.js";
import { Take } from "./take.js";

const $ = (id) => document.getElementById(id);
const key = () => $("key").value.trim();
let takes = [], inTurn = [], pending = null, limits;

/** Show one message, in place of the last. */
function say(status, error = "") {
  if ($("status").textContent === status && $("error").textContent === error) return;
  $("status").textContent = status;
  $("error").textContent = error;
  if (error) $("messages").scrollIntoView({ block: "nearest" });
}

/** `action` as an event handler that shows what goes wrong. */
const reporting = (action) => async (event) => {
  event?.preventDefault();
  say("");
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    if (error instanceof api.Locked) $("unlock").hidden = false;
    say("", error.message);
    if (error instanceof api.Locked) $("key").focus();
  }
};

async function refresh(signal = new AbortController().signal) {
  const listed = await api.voices(key(), signal);
  form.offer(listed);
  limits = listed.limits;
  $("unlock").hidden = true;
  $("request").hidden = false;
  return listed.voices.map((voice) => voice.id);
}

async function start() {
  await refresh();
  $("text").focus();
}

/** One request after another, so that many voices or parts cannot fill the server's queue. */
async function record({ text, voices, settings }, signal) {
  const served = await refresh(signal), gone = voices.find((voice) => !served.includes(voice));
  if (gone) throw new Error(`The server no longer has the voice ${gone}. The menu now lists those that it has.`);
  const fields = Object.fromEntries(settings.map(({ name, value }) => [name, value]));
  const isDocument = text.length > limits.characters && hasMarkup(text);
  if (isDocument) Object.assign(fields, { markup: "auto", stream: true });
  if (isDocument && text.length > limits.document && /^\s*</.test(text)) {
    throw new Error(`HTML and SSML may have ${limits.document.toLocaleString("en")} characters here. For more, use synthesize --file.`);
  }
  const parts = inParts(text.toWellFormed(), isDocument ? limits.document : limits.characters), total = parts.length * voices.length;
  if (fields.variation) fields.seed = crypto.getRandomValues(new Uint32Array(1))[0]; // another take each time
  const made = voices.map((voice) => new Take(voice, text, settings));
  let count = 0;
  for (const [index, voice] of voices.entries()) {
    for (const input of parts) {
      const part = total > 1 ? `Speaking part ${++count} of ${total}…` : "Speaking…", take = made[index], offset = take.seconds;
      let status = part;
      say(status);
      const onEvent = (event) => {
        take.add(event, offset);
        const last = isDocument && event.words?.at(-1);
        if (last) say((status = `${part} ${10 * Math.floor((10 * last.to) / input.length)}%`));
      };
      await api.speech({ ...fields, input, voice }, key(), signal, onEvent, (stall) => say(stall ? "" : status, stall));
    }
    if (!made[index].words.length) throw new Error("There is nothing to speak: the text has no words or numbers.");
  }
  return made;
}

async function speak() {
  stop();
  const request = (pending = new AbortController()), began = performance.now();
  for (const take of takes) take.card.classList.add("earlier");
  say("Speaking…");
  $("messages").scrollIntoView({ block: "nearest" });
  const made = await record(form.read(), request.signal).finally(() => {
    if (pending === request) pending = null;
  });
  for (const take of takes.splice(0)) take.remove();
  made.forEach(show);
  const seconds = made.reduce((sum, take) => sum + take.seconds, 0), taken = (performance.now() - began) / 1000;
  say(`${seconds.toFixed(1)} s of speech, made in ${taken.toFixed(2)} s.`);
  $("help").hidden = false;
  $("play-all").hidden = made.length < 2;
  for (const shown of [made[0].card, $("messages")]) shown.scrollIntoView({ block: "nearest" });
  playAll();
}

function show(take) {
  take.finish();
  takes.push(take);
  $("takes").append(take.card);
  take.audio.addEventListener("play", () => {
    if (inTurn[0] !== take) inTurn = []; // the listener has taken over
    for (const other of takes) if (other !== take) other.audio.pause();
  });
  take.audio.addEventListener("ended", () => {
    inTurn.shift();
    inTurn[0]?.play();
  });
}

function playAll() {
  inTurn = [...takes];
  for (const take of takes) take.audio.currentTime = 0;
  takes[0].play();
}

function stop() {
  pending?.abort();
  inTurn = [];
  for (const take of takes) take.audio.pause();
}

function stopByHand() {
  if (pending || takes.some((take) => !take.audio.paused)) say("Stopped.");
  stop();
}

$("unlock").onsubmit = reporting(start);
$("request").onsubmit = reporting(speak);
$("request").oninput = () => {
  form.remember();
  if (!pending) say("");
};
$("reset-sliders").onclick = form.resetSliders;
$("stop").onclick = stopByHand;
$("play-all").onclick = playAll;
$("takes").addEventListener("play", () => $("status").textContent === "Stopped." && say(""), true);
// The server may have been restarted with other voices while the user was away.
window.onfocus = () => $("request").hidden || refresh().catch(() => {});
document.onkeydown = (event) => {
  if ($("request").hidden) return;
  if (event.key === "Escape") stopByHand();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    $("request").requestSubmit();
  }
};
reporting(start)();
