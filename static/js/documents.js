// Choosing documents for a bulk change.

import { byId } from "./page.js";

const form = byId("bulk");

byId("tick-all")?.addEventListener("change", ({ target }) => {
  for (const box of form.querySelectorAll('[name="document"]')) box.checked = target.checked;
});

form?.elements.scope?.addEventListener("change", ({ target }) => {
  form.elements.size.hidden = target.value !== "sample";
});
