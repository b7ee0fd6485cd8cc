// Keeps a page's `data-live` parts up to date for as long as they say so, and leaves the rest alone.

import { localiseTimes } from "./page.js";

const EVERY = 3000; // ms, or longer where the page is slow to make

async function refresh() {
  const began = performance.now();
  try {
    const reply = document.hidden ? null : await fetch(location.pathname + location.search);
    const page = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const part of page ? document.querySelectorAll("[data-live]") : []) {
      const fresh = page.getElementById(part.id);
      if (fresh) localiseTimes(fresh);
      if (fresh && gist(fresh) !== gist(part)) part.replaceChildren(...fresh.childNodes);
      if (fresh) part.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
    }
  } catch {
    // The server may be restarting. The next look will tell.
  }
  if (document.querySelector("[data-live]")) setTimeout(refresh, Math.max(EVERY, 20 * (performance.now() - began)));
}

// Not the markup, whose CSRF token differs each time: replacing it would take the focus away.
const gist = (part) => part.textContent + part.querySelector("progress")?.value;

setTimeout(refresh, EVERY);
