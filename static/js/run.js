// Following a run over a WebSocket.

import { Curves, stageTitle } from "./curves.js";
import { byId, pageSetup } from "./page.js";

const RETRY = 2000; // ms
const setup = pageSetup();
const charts = ["loss", "dev_f1"].map((key) => new Curves(byId(key), key));
let pointsShown = 0;

function showCurves({ curve = [] }) {
  byId("charts").hidden = !curve.length;
  if (curve.length && curve.length !== pointsShown) charts.forEach((chart) => chart.show(curve));
  pointsShown = curve.length;
}

function showPlace(status, { now }) {
  byId("status").className = `status ${status}`;
  byId("status").textContent = status === "queued" ? gettext("Queued") : gettext("Running");
  if (!now) {
    byId("doing").textContent = status === "queued" ? gettext("Waiting for its turn…") : gettext("Preparing the data…");
    return;
  }
  const { stage, stage_index: index, stages, epoch, epochs, fraction = 1 } = now;
  byId("progress").value = (index + (epoch - 1 + fraction) / epochs) / stages;
  const place = gettext("%(stage)s (network %(number)s of %(stages)s): epoch %(epoch)s of at most %(epochs)s");
  byId("doing").textContent = interpolate(place, { stage: stageTitle(stage), number: index + 1, stages, epoch, epochs }, true);
}

function follow() {
  const socket = new WebSocket(location.origin.replace(/^http/, "ws") + setup.socket);
  socket.addEventListener("message", ({ data }) => {
    const { status, progress } = JSON.parse(data);
    if (status !== "queued" && status !== "running") {
      socket.onclose = null;
      return location.reload(); // the server draws the results
    }
    showPlace(status, progress);
    showCurves(progress);
  });
  socket.onclose = () => {
    byId("doing").textContent = gettext("The connection is lost. Trying again…");
    setTimeout(follow, RETRY);
  };
}

showCurves(setup.progress);
if (setup.socket) {
  showPlace(setup.status, setup.progress);
  follow();
}
