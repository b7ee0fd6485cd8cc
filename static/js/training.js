// Saying again what a run will do, whenever its options change.

import { byId } from "./page.js";

const form = byId("start");
let asking = null;

function offerAblations() {
  const own = form.querySelector("[name=method]:checked")?.dataset.ablations.split(" ") ?? [];
  const select = form.elements.ablation;
  for (const option of select.options) option.hidden = option.disabled = option.value !== "" && !own.includes(option.value);
  if (select.selectedOptions[0].disabled) select.value = "";
  select.disabled = !own[0];
}

async function showPlan() {
  offerAblations();
  const values = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken" && name !== "upload");
  asking?.abort();
  asking = new AbortController();
  try {
    const response = await fetch(`?plan&${new URLSearchParams(values)}`, { signal: asking.signal });
    if (response.status !== 200 || response.redirected) return;
    const { body } = new DOMParser().parseFromString(await response.text(), "text/html");
    byId("plan").replaceChildren(...body.childNodes);
  } catch (error) {
    if (error.name !== "AbortError") byId("plan").replaceChildren(); // the old plan would mislead
  }
}

offerAblations();
form.addEventListener("change", showPlan);
// A quick hand, or the Back button, may have chosen another method before this script came.
addEventListener("pageshow", () => form.querySelector("[name=method]:checked")?.defaultChecked || showPlan());
