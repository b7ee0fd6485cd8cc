// The annotator's loop: lease a document, mark it, send the answer.

import { post } from "./api.js";
import { onHotkey } from "./keys.js";
import { Marker } from "./marker.js";
import { byId, pageSetup } from "./page.js";

const setup = pageSetup();
const marker = new Marker(byId("marker"), setup);
let task = null;
let done = setup.done;
let busy = false;
let lastAction = null;

// The tab keeps the unsent spans of its document, so that a reload loses nothing.
const DRAFT = `draft ${setup.nextUrl}`;

function draftOf({ id }) {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  const isKnown = (span) => setup.labels.some(({ name }) => name === span.label);
  return draft?.id === id && draft.user === setup.user ? draft.spans.filter(isKnown) : [];
}

marker.addEventListener("change", () => {
  const draft = { user: setup.user, id: task.document.id, spans: marker.spans };
  sessionStorage.setItem(DRAFT, JSON.stringify(draft));
  const title = marker.spans.length ? gettext("Submit") : gettext("Submit: no entities");
  byId("submit").firstElementChild.textContent = title;
});

/** One request at a time. A failure leaves the page as it is, with a button to try again. */
async function attempt(action) {
  if (busy) return;
  busy = true;
  lastAction = action;
  byId("task").setAttribute("aria-busy", true);
  try {
    await action();
    byId("trouble").hidden = true;
  } catch (error) {
    byId("trouble").firstElementChild.textContent = error.message;
    byId("trouble").hidden = false;
  } finally {
    busy = false;
    byId("task").setAttribute("aria-busy", false);
    byId("task").hidden = task === null;
    byId("done").textContent = interpolate(gettext("Submitted so far: %s"), [done]);
  }
}

async function next() {
  task = await post(setup.nextUrl);
  byId("finished").hidden = task !== null;
  if (task) marker.load(task.document.text, draftOf(task.document));
}

function answer(status, comment = "") {
  if (task === null || (status === "submitted" && !marker.isReady())) return;
  attempt(async () => {
    const spans = status === "submitted" ? marker.spans : [];
    await post(setup.answersUrl, { lease: task.lease, status, spans, comment });
    sessionStorage.removeItem(DRAFT);
    if (status === "submitted") done += 1;
    task = marker.passage = null;
    lastAction = next;
    await next();
    scrollTo(0, 0);
  });
}

function askWhy() {
  if (task === null) return;
  byId("comment").value = byId("flagging").returnValue = "";
  byId("flagging").showModal();
}

byId("flagging").addEventListener("close", ({ target }) => {
  document.activeElement.blur();
  if (target.returnValue === "flag") answer("flagged", byId("comment").value);
});

const buttons = {
  submit: () => answer("submitted"),
  skip: () => answer("skipped"),
  flag: askWhy,
  again: () => attempt(next),
  retry: () => attempt(lastAction),
};
for (const [id, action] of Object.entries(buttons)) {
  byId(id).addEventListener("click", ({ currentTarget, detail }) => {
    // After a click by mouse, Enter must submit, not press this button again.
    if (detail > 0) currentTarget.blur();
    // The second click of a double click would answer a text that nobody has read.
    if (detail < 2) action();
  });
}

onHotkey((key, { ctrlKey, metaKey, shiftKey, repeat, target }) => {
  if (ctrlKey || metaKey || repeat) return false;
  const byKeyboard = target.matches(":is(a, button, summary):focus-visible");
  const action = shiftKey ? { s: "skip", f: "flag" }[key] : key === "Enter" && !byKeyboard && "submit";
  if (action) buttons[action]();
  return Boolean(action);
});

if (setup.labels.length) attempt(next);
