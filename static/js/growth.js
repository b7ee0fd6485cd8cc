// A learning curve: its charts, and following the runs that draw it.

import { HEIGHT, axisOf, resolved } from "./charts.js";
import { follow } from "./follow.js";
import { byId, pageSetup } from "./page.js";

const LEAST_RANGE = 0.05; // of F1, so that noise does not look like a slope

/** The mean as a line, and each repeat as a dot. The table below it has the figures. */
function draw(container, points) {
  const size = () => ({ width: container.clientWidth, height: HEIGHT });
  const [axis, texts] = [axisOf(container), points.map((point) => point.texts)];
  const [accent, faint] = ["var(--accent)", "var(--edge)"].map((colour) => resolved(container, colour));
  const repeats = points[0].runs.map((_, repeat) => points.map((point) => point.runs[repeat]));
  const range = (plot, least, most) => {
    const margin = Math.max((most - least) / 10, (LEAST_RANGE - (most - least)) / 2);
    return [Math.max(0, least - margin), Math.min(1, most + margin)];
  };
  const options = {
    ...size(),
    cursor: { show: false },
    legend: { show: false },
    scales: { x: { time: false, range: [0, texts.at(-1) * 1.04] }, y: { range } },
    axes: [
      { ...axis, size: 26, label: container.dataset.axis, splits: texts },
      { ...axis, size: 46, label: gettext("Dev F1") },
    ],
    series: [
      {},
      ...repeats.map(() => ({ stroke: faint, paths: () => null, points: { show: true, size: 6, fill: faint } })),
      { stroke: accent, width: 2, points: { show: true, size: 7, fill: accent } },
    ],
  };
  const plot = new uPlot(options, [texts, ...repeats, points.map((point) => point.f1)], container);
  new ResizeObserver(() => plot.setSize(size())).observe(container);
}

const setup = pageSetup();
for (const [name, points] of Object.entries(setup.series)) if (points.length) draw(byId(name), points);
if (setup.socket) {
  follow(setup, (progress) => {
    byId("progress").value = progress.done;
    byId("doing").textContent = interpolate(gettext("Run %(run)s of %(runs)s"), progress, true);
  });
}

byId("minutes")?.closest("form").addEventListener("change", async ({ currentTarget: form }) => {
  const asked = () => `?${new URLSearchParams({ repeats: form.repeats.value, epochs: form.epochs.value })}`;
  const query = asked();
  const text = await fetch(query).then((reply) => reply.text(), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("minutes");
  if (query === asked()) byId("minutes").textContent = fresh?.textContent ?? ""; // the old time would mislead
});
