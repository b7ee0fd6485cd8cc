// A chart of one figure against epochs, with a line for each of a run's networks.

import { HEIGHT, axisOf, resolved } from "./charts.js";

const [ACCENT, WARM, COOL, THIRD] = ["var(--accent)", "#d0661f", "#4f78d8", "#a565c9"];
const SPARE_COLOURS = ["#8b9899", "#b08fd0", "#d99aa8", "#b9ab52", "#7db6d4"];
// Each one's title and colour. One with no colour has no epochs, and is never drawn.
const STAGES = {
  tagger: [gettext("Tagger"), ACCENT],
  high: [gettext("High density"), WARM],
  low: [gettext("Low density"), COOL],
  "high-2": [gettext("Second high density"), COOL],
  "low-2": [gettext("Second low density"), WARM],
  calibration: [gettext("Calibration"), ACCENT],
  noisy: [gettext("On the noisy split"), WARM],
  "noisy-2": [gettext("Second on the noisy split"), COOL],
  clean: [gettext("On the clean split"), ACCENT],
  tuning: [gettext("Tagger, on the trusted texts"), THIRD],
  student: [gettext("Student"), WARM],
  retuning: [gettext("Student, on the trusted texts"), COOL],
  crossfit: [gettext("Looking for wrong labels…")],
  reading: [gettext("The encoder is reading the texts…")],
  comparing: [gettext("Comparing it with the active model…")],
};
// Networks that only help to make another's labels. They are drawn thin and dashed.
const NUMBERED = {
  fold: gettext("Fold %s"),
  draft: gettext("Teacher %s"),
  teacher: gettext("Teacher %s, on the trusted texts"),
};
const DASHES = { solid: [], dotted: [2, 3], dashed: [5, 3] };

const strokeOf = (stage) => (STAGES[stage] ? "solid" : stage.startsWith("draft") ? "dotted" : "dashed");

export const hasEpochs = (stage) => STAGES[stage]?.length !== 1;

export function stageTitle(stage) {
  const [kind, number = "1"] = stage.split("-");
  return kind in NUMBERED ? interpolate(NUMBERED[kind], [number]) : (STAGES[stage]?.[0] ?? stage);
}

export class Curves {
  #plot = null;

  constructor(container, key) {
    Object.assign(this, { container, key });
    new ResizeObserver(() => this.#plot?.setSize(this.#size())).observe(container);
  }

  /** Each point has a stage, an epoch from 1, and its figures. */
  show(points) {
    const stages = Map.groupBy(points.filter((point) => point[this.key] !== null), (point) => point.stage);
    const epochs = Array.from({ length: Math.max(2, ...points.map((p) => p.epoch)) }, (_, i) => i + 1);
    const lines = Array.from(stages.values(), (own) =>
      epochs.map((epoch) => own.find((point) => point.epoch === epoch)?.[this.key] ?? null),
    );
    if (this.#plot?.series.length === stages.size + 1) return this.#plot.setData([epochs, ...lines]);
    this.#plot?.destroy();
    this.#plot = new uPlot(this.#options([...stages.keys()]), [epochs, ...lines], this.container);
  }

  #size() {
    return { width: this.container.clientWidth, height: HEIGHT };
  }

  #options(stages) {
    const axis = axisOf(this.container);
    const top = (most) => (this.key === "dev_f1" ? 1 : most * 1.05 || 1);
    return {
      ...this.#size(),
      cursor: { drag: { x: false } },
      legend: { markers: { dash: (plot, line) => strokeOf(stages[line - 1]) } },
      scales: { x: { time: false }, y: { range: (plot, least, most) => [0, top(most)] } },
      axes: [
        { ...axis, incrs: [1, 2, 5, 10, 20, 50, 100, 500, 1000], size: 26, label: gettext("Epoch") },
        { ...axis, size: 42 },
      ],
      // Until the pointer picks an epoch, the legend gives each line's latest figure.
      series: [
        { label: gettext("Epoch"), value: (plot, epoch) => epoch ?? gettext("latest") },
        ...stages.map((stage, index) => {
          const own = STAGES[stage]?.[1];
          const colour = resolved(this.container, own ?? SPARE_COLOURS[((stage.split("-")[1] ?? index + 1) - 1) % SPARE_COLOURS.length]);
          return {
            label: stageTitle(stage),
            stroke: colour,
            dash: DASHES[strokeOf(stage)],
            width: own ? 2 : 1.25,
            points: { size: 4, fill: colour },
            value: (plot, value, line, at) =>
              (at === null ? plot.data[line].findLast((known) => known !== null) : value)?.toFixed(3) ?? "–",
          };
        }),
      ],
    };
  }
}
