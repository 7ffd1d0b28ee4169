// Requests to the server, with its failures put into words.

const CHECK_MS = 2000, PATIENCE_MS = 10_000;

export class Locked extends Error {}

/** Of a stream of server-sent events. */
async function eachEvent(response, onEvent) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "", last;
  for (let read; !(read = await reader.read()).done; ) {
    held += read.value;
    if (!read.value.includes("\n")) continue;
    const events = held.split("\n\n");
    held = events.pop();
    for (const event of events) onEvent((last = JSON.parse(event.slice("data: ".length))));
  }
  if (last?.type !== "speech.audio.done") throw new Error("cut short");
}

/** The body of the answer, as text, unless `onEvent` takes it as it comes. */
async function call(path, key, options, onEvent) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${key}` };
  let response, text;
  try {
    response = await fetch(path, { ...options, headers });
    text = await (response.ok && onEvent ? eachEvent(response, onEvent) : response.text());
  } catch (error) {
    if (error.name === "AbortError") throw error;
    if (error.name === "TimeoutError") throw new Error("The server does not answer. It may be hung.");
    const when = response || options.body ? "The connection was lost before the answer came." : "The server does not answer.";
    throw new Error(`${when} Is the server still running?`);
  }
  if (response.status === 401) throw new Locked(key ? "That API key is wrong." : "");
  if (response.ok) return text;
  const fromUs = response.headers.get("Content-Type") === "application/json"; // and not from a proxy
  throw new Error((fromUs && JSON.parse(text).error?.message) || `The server failed with status ${response.status}.`);
}

async function get(path, key, ...signals) {
  return JSON.parse(await call(path, key, { signal: AbortSignal.any([...signals, AbortSignal.timeout(PATIENCE_MS)]) }));
}

export const voices = (key, signal) => get("v1/audio/voices", key, signal);

/** `onEvent` gets the events of one part. `onStall` hears of a server that makes no progress, and "" once it does. */
export async function speech(fields, key, signal, onEvent, onStall) {
  const shape = { response_format: "pcm", stream_format: "sse", stream: false, details: true };
  const done = new AbortController();
  let turns, moved = Date.now();
  // It keeps waiting, since a slow vocoder on a slow machine looks the same.
  const watch = setInterval(() => {
    const stalled = Date.now() - moved > PATIENCE_MS;
    onStall(stalled ? "The server has stopped making progress, and may be hung. Wait, or press Stop and restart it." : "");
    get("health", key, done.signal).then((health) => {
      if (health.turns !== turns) [turns, moved] = [health.turns, Date.now()];
    }, () => {});
  }, CHECK_MS);
  try {
    await call("v1/audio/speech", key, { method: "POST", body: JSON.stringify({ ...shape, ...fields }), signal }, onEvent);
  } finally {
    clearInterval(watch);
    done.abort();
  }
}
