// The text, the voices and the sliders. They are kept for as long as the tab lives.

const $ = (id) => document.getElementById(id);
const SCALES = { speed: [0.05, "×"], pitch: [0.5, " st", " semitones"], energy: [1, " dB"] }; // step, unit, and in full
const MOST_SIDE_BY_SIDE = 6; // speakers
const sliders = () => [...$("controls").querySelectorAll("input")];
const scale = (name) => SCALES[name] ?? [0.05, ""];
const shown = (slider) => slider.value + scale(slider.id)[1];
let offered; // what the menu and the sliders were built from

function recall() {
  try {
    return JSON.parse(sessionStorage.form);
  } catch {
    return {}; // nothing was kept, or the browser keeps nothing
  }
}

export function remember() {
  for (const slider of sliders()) {
    slider.title = slider.ariaValueText = slider.value + scale(slider.id).at(-1);
    slider.parentElement.querySelector(".hint").textContent = shown(slider);
  }
  $("count").textContent = `${[...$("text").value].length.toLocaleString("en")} characters`;
  try {
    sessionStorage.form = JSON.stringify(values());
  } catch {
    // The form still works.
  }
}

const values = () => Object.fromEntries([$("text"), $("voice"), ...sliders()].map((field) => [field.id, field.value]));

/** Build the menu and the sliders from the server's list, and keep what the user has set. */
export function offer(listed) {
  if (JSON.stringify(listed) === offered) return;
  const kept = offered ? values() : recall();
  if (!offered && kept.text !== undefined) $("text").value = kept.text;
  offered = JSON.stringify(listed);
  $("voice").replaceChildren(...menu(listed));
  $("voice").value = kept.voice;
  if (!$("voice").value) $("voice").selectedIndex = 0;
  for (const old of sliders()) old.parentElement.remove();
  for (const [name, normal] of Object.entries(listed.defaults)) addSlider(name, normal, listed.limits[name], kept[name]);
  remember();
}

/** An option's value lists the voices that it plays. */
function menu({ voices, comparisons }) {
  const single = (id) => new Option(id, JSON.stringify([id]));
  const together = (name, ids) => new Option(`${name}: side by side`, JSON.stringify(ids));
  const groups = new Map();
  for (const { id, speaker } of voices) {
    const name = speaker === null ? id : id.slice(0, -speaker.length - 1);
    groups.set(name, [...(groups.get(name) ?? []), id]);
  }
  const items = [...groups].map(([name, ids]) => {
    if (ids.length === 1) return single(ids[0]);
    const group = Object.assign(document.createElement("optgroup"), { label: name });
    group.append(...ids.map(single), ...(ids.length <= MOST_SIDE_BY_SIDE ? [together(name, ids)] : []));
    return group;
  });
  return [...comparisons.map((study) => together(study.name, study.voices)), ...items];
}

function addSlider(name, normal, [min, max], value = normal) {
  const box = document.importNode($("slider").content.firstElementChild, true), [step] = scale(name);
  Object.assign(box.querySelector("label"), { htmlFor: name, textContent: name[0].toUpperCase() + name.slice(1) });
  Object.assign(box.querySelector("input"), { id: name, min, max, step, defaultValue: normal, value });
  $("controls").append(box);
}

export function resetSliders() {
  for (const slider of sliders()) slider.value = slider.defaultValue;
  remember();
}

export function read() {
  const settings = sliders().map((slider) => ({
    name: slider.id,
    value: slider.valueAsNumber,
    shown: shown(slider),
    changed: slider.valueAsNumber !== Number(slider.defaultValue),
  }));
  return { text: $("text").value, voices: JSON.parse($("voice").value), settings };
}
