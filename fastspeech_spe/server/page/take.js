// One voice's reading of the text: that text, its player, and its spectrogram with the words on it.

const COLOURS = [[0, 0, 4], [30, 12, 70], [120, 28, 110], [220, 80, 60], [252, 175, 30], [252, 255, 190]];
const PALETTE = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (COLOURS.length - 1), below = Math.floor(place);
  return [...COLOURS[below].map((value, i) => value + (COLOURS[below + 1][i] - value) * (place % 1)), 255];
});
const PIXELS = new Uint32Array(Uint8ClampedArray.from(PALETTE.flat()).buffer);
const RATE = 24000; // of the server's `pcm`
const LANES = 3; // rows of labels, so that those of short words do not run into each other
const NUDGE = 0.002; // seconds: a player rounds the time that it is given

const span = (seconds) => `calc(${seconds} * var(--second))`;

const slug = (text, most) => [...text.replace(/[^\p{L}\p{M}\p{N}_]+/gu, "-")].slice(0, most).join("").replace(/^-|-$/g, "");

function fromBase64(text) {
  const raw = atob(text), bytes = new Uint8Array(raw.length);
  for (let i = 0; i < raw.length; i++) bytes[i] = raw.charCodeAt(i); // `from` takes seconds on a long part
  return bytes;
}

function wavHeader(bytes) {
  const tag = (letters) => new DataView(new TextEncoder().encode(letters).buffer).getUint32(0, true);
  // Pairs of 16-bit fields share a number: PCM and one channel; 2 bytes and 16 bits a sample.
  const format = [tag("fmt "), 16, 0x0001_0001, RATE, 2 * RATE, 0x0010_0002];
  return Uint32Array.of(tag("RIFF"), 36 + bytes, tag("WAVE"), ...format, tag("data"), bytes);
}

export class Take {
  words = [];
  samples = []; // blobs, which a browser may keep on disk
  seconds = 0;

  /** `settings` has each slider's `name`, `value`, `shown` value, and whether it was `changed`. */
  constructor(name, text, settings) {
    this.card = document.importNode(document.getElementById("take").content.firstElementChild, true);
    [this.audio, this.link, this.view, this.strip, this.playhead, this.said] =
      ["audio", "a", ".spectrogram", ".strip", ".playhead", ".said"].map((part) => this.card.querySelector(part));
    this.card.querySelector("h2").textContent = name;
    this.card.querySelector(".settings").textContent = settings.map((s) => `${s.name} ${s.shown}`).join(" · ");
    const changed = settings.filter((s) => s.changed).map((s) => s.name + s.value);
    this.link.download = `${[slug(name, 40), slug(text.slice(0, 200), 30), ...changed].join("_")}.wav`;
    this.strip.style.setProperty("--speed", settings.find((s) => s.name === "speed").value);
    this.audio.ariaLabel = `Speech by ${name}`;
    this.link.ariaLabel = `Download WAV of ${name}`;
    this.view.ariaLabel = `Spectrogram and words of ${name}`;
    this.audio.onplay = this.audio.onseeking = () => this.follow(true);
    this.audio.onpause = () => this.follow();
    this.view.onkeydown = (event) => this.press(event);
    this.said.onclick = ({ target }) => {
      const word = this.words.find((word) => word.item === target);
      if (!word || !getSelection().isCollapsed) return;
      this.audio.currentTime = word.start;
      this.play();
    };
    this.strip.onclick = (event) => {
      const { left, width } = this.strip.getBoundingClientRect();
      this.audio.currentTime = ((event.clientX - left) / width) * this.seconds;
      this.play();
    };
  }

  /** One of the server's events, for a part of the text that begins at `offset` seconds. */
  add(event, offset) {
    if (event.type === "speech.details") this.addPiece(event, offset);
    if (event.audio) this.samples.push(new Blob([fromBase64(event.audio)]));
  }

  /** Each piece gets a canvas of its own, since browsers limit the width of one. */
  addPiece({ mel, bands, seconds, words }, offset) {
    const levels = fromBase64(mel), frames = levels.length / bands, image = new ImageData(frames, bands);
    const pixels = new Uint32Array(image.data.buffer);
    for (let band = 0; band < bands; band++) {
      const row = (bands - 1 - band) * frames;
      for (let frame = 0; frame < frames; frame++) pixels[row + frame] = PIXELS[levels[band * frames + frame]];
    }
    const canvas = Object.assign(document.createElement("canvas"), { width: frames, height: bands });
    canvas.getContext("2d").putImageData(image, 0, 0);
    canvas.style.width = span(seconds);
    this.strip.append(canvas);
    this.seconds += seconds;
    this.strip.style.setProperty("--seconds", this.seconds);
    for (const { word, start, end, caption } of words) {
      const label = Object.assign(document.createElement("span"), { className: "word", textContent: word });
      label.style.left = span(offset + start);
      label.style.width = span(end - start);
      label.style.setProperty("--lane", this.words.length % LANES);
      this.strip.append(label);
      this.words.push({ start: offset + start, label, item: caption.trim() ? this.addItem(caption) : this.words.at(-1)?.item });
    }
  }

  /** Written text, such as "$12.50", that may be spoken as several words. */
  addItem(caption) {
    const item = Object.assign(document.createElement("span"), { textContent: caption.trimEnd() });
    this.said.append(item, caption.slice(item.textContent.length));
    return item;
  }

  finish() {
    const samples = new Blob(this.samples), file = new Blob([wavHeader(samples.size), samples], { type: "audio/wav" });
    this.audio.src = this.link.href = URL.createObjectURL(file);
  }

  play() {
    this.audio.play().catch(() => {}); // a browser may want a click first; the player is there for it
  }

  remove() {
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
    this.card.remove();
  }

  get wordIndex() {
    return this.words.findLastIndex((word) => word.start <= this.audio.currentTime + NUDGE);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const last = this.words.length - 1, now = this.wordIndex;
    const index = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: last }[event.key];
    if (index !== undefined) this.audio.currentTime = this.words[Math.max(0, Math.min(index, last))].start;
    else if (event.key === " " || event.key === "Enter") this.audio.paused ? this.play() : this.audio.pause();
    else return;
    event.preventDefault();
  }

  /** Only the text's own box scrolls, and not once the listener has scrolled it away. */
  highlight(word, reveal) {
    const { said, current } = this;
    if (word === current && !reveal) return;
    const inView = ({ offsetTop, offsetHeight }) => offsetTop >= said.scrollTop && offsetTop + offsetHeight <= said.scrollTop + said.clientHeight;
    for (const shown of [current?.label, current?.item]) shown?.classList.remove("current");
    for (const shown of [word?.label, word?.item]) shown?.classList.add("current");
    if (word?.item && !inView(word.item) && (reveal || !current?.item || inView(current.item))) said.scrollTop = word.item.offsetTop - 4;
    this.current = word;
  }

  /** Move the playhead. The view turns a page as it nears the edge, unless the listener has scrolled away. */
  follow(reveal = false) {
    const share = Math.min(this.audio.currentTime / this.seconds, 1), x = share * this.strip.clientWidth;
    this.playhead.style.translate = `calc(${share} * (var(--seconds) * var(--second) - 2px))`;
    const { scrollLeft, clientWidth } = this.view;
    const inView = (at) => at >= scrollLeft && at <= scrollLeft + 0.9 * clientWidth;
    if (!inView(x) && (reveal || inView(this.lastX))) this.view.scrollLeft = x - 0.1 * clientWidth;
    this.lastX = x;
    this.highlight(this.words[this.wordIndex], reveal);
    this.card.classList.toggle("playing", !this.audio.paused);
    cancelAnimationFrame(this.frame);
    if (!this.audio.paused) this.frame = requestAnimationFrame(() => this.follow());
  }
}
