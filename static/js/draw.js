// Drawing a text with its spans. The container's text nodes add up to exactly the text.

import { element } from "./page.js";

export function hueOf(labels, name) {
  const label = labels.find((known) => known.name === name);
  return label ? `hue-${label.hue}` : "unmarked";
}

/** `chosen` is one of `spans`; `pending` is a range that has no label yet. */
export function draw(container, passage, spans, labels, { chosen = null, pending = null } = {}) {
  const cuts = new Set([0, passage.points.length]);
  for (const { start, end } of pending ? [...spans, pending] : spans) cuts.add(start).add(end);
  const edges = [...cuts].sort((a, b) => a - b);
  const opening = Map.groupBy(spans.entries(), ([, span]) => span.start);
  const pieces = new DocumentFragment();
  let covering = [];
  for (let i = 1; i < edges.length; i++) {
    const [start, end] = [edges[i - 1], edges[i]];
    covering = [...covering, ...(opening.get(start) ?? [])].filter(([, span]) => span.end > start);
    covering.sort(([, a], [, b]) => a.end - a.start - (b.end - b.start));
    const text = passage.slice({ start, end });
    const isPending = pending !== null && pending.start <= start && end <= pending.end;
    if (!covering.length) {
      pieces.append(isPending ? element("mark", { class: "pending" }, text) : text);
      continue;
    }
    const [index, innermost] = covering[0];
    const mark = element("mark", { class: hueOf(labels, innermost.label), "data-span": index }, text);
    mark.classList.toggle("nested", covering.length > 1);
    mark.classList.toggle("pending", isPending);
    mark.classList.toggle("chosen", covering.some(([, span]) => span === chosen));
    pieces.append(mark);
    for (const [index, { label }] of covering.filter(([, span]) => span.end === end)) {
      const attributes = { class: `tag ${hueOf(labels, label)}`, "data-label": label, "data-span": index };
      pieces.append(element("span", attributes));
    }
  }
  container.replaceChildren(pieces);
}
