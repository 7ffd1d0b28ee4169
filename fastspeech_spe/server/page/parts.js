// A text of any length, as parts that each fit one request.

// Where a part may end, best first. The full stop of "Dr.", "e.g." or "vs." ends no sentence.
const BREAKS = [
  /\n\s*\n/g,
  /(?:(?<!\b\p{Lu}\p{L}{0,3}|\.\p{L}|\bvs)\.|[?!])["'”’)]*\s+(?=["'“‘(]*\p{Lu})|[。！？]/gu,
  /[.?!]["'”’)]*\s+(?!\p{Ll})/gu,
  /[,;:]\s+/g,
  /\s+/g,
];
const IN_MARKUP = /[[{<][^\]}>]{0,200}$/;
const PAUSE = /^\s*(\[pause|<break)/i; // which must follow a word

function lastBreak(text, most) {
  for (const pattern of BREAKS) {
    const ends = [...text.slice(0, most).matchAll(pattern)].map((found) => found.index + found[0].length);
    const end = ends.findLast((at) => at > most / 2 && !IN_MARKUP.test(text.slice(0, at)) && !PAUSE.test(text.slice(at)));
    if (end) return end;
  }
  return text.slice(0, most).isWellFormed() ? most : most - 1;
}

/** Whether a part of it might be read wrongly without the rest. The server tells which markup it is. */
export const hasMarkup = (text) => /^\s*<[a-z!?]|<\/[a-z]+>|^ {0,3}(#{1,6} |```|~~~|\||\[[^\]\n]{1,99}\]: )|\]\(/im.test(text);

export function inParts(text, most) {
  const parts = [];
  for (let rest = text.trim(); rest; ) {
    const end = rest.length > most ? lastBreak(rest, most) : rest.length;
    parts.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return parts;
}
