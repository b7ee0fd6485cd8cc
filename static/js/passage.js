// A text and its offsets. The browser counts UTF-16 units; everything else counts code points.

const graphemes = new Intl.Segmenter(undefined, { granularity: "grapheme" });
const BLANK = /^[\s\u0085\u200b]+$/;
// Scripts that put no spaces between words have no word to snap to.
const UNSPACED =
  /^[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;
const isInWord = (grapheme) => /^[\p{L}\p{N}]/u.test(grapheme) && !UNSPACED.test(grapheme);

export class Passage {
  constructor(text) {
    this.text = text;
    this.points = Array.from(text);
    this.graphemes = graphemes.segment(text);
  }

  slice({ start, end }) {
    return this.points.slice(start, end).join("");
  }

  /**
   * The code points that a selection of UTF-16 units means: whole graphemes, no white space
   * at either end, and whole words if asked. Null if nothing is left.
   */
  snap(from, to, toWords) {
    if (from >= to) return null;
    const at = (index) => this.graphemes.containing(index)?.segment ?? "";
    let start = this.graphemes.containing(from).index;
    let end = this.graphemes.containing(to - 1).index + at(to - 1).length;
    while (start < end && BLANK.test(at(start))) start += at(start).length;
    while (start < end && BLANK.test(at(end - 1))) end -= at(end - 1).length;
    if (start >= end) return null;
    if (toWords) {
      while (isInWord(at(start)) && isInWord(at(start - 1))) start -= at(start - 1).length;
      while (isInWord(at(end - 1)) && isInWord(at(end))) end += at(end).length;
    }
    const inPoints = (units) => Array.from(this.text.slice(0, units)).length;
    return { start: inPoints(start), end: inPoints(end) };
  }
}

/** The selected part of `container`'s text, as [from, to] in UTF-16 units, or null. */
export function selectedUnits(container) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(container)) return null;
  const range = selection.getRangeAt(0);
  const before = (node, offset) => {
    const lead = new Range();
    lead.selectNodeContents(container);
    // A drag may end outside the text. An end before the start leaves the range empty.
    if (lead.comparePoint(node, offset) <= 0) lead.setEnd(node, offset);
    return lead.toString().length;
  };
  return [before(range.startContainer, range.startOffset), before(range.endContainer, range.endOffset)];
}
