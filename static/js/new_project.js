// The short name follows the name, until someone types their own.

import { byId } from "./page.js";

const [name, slug] = [byId("id_name"), byId("id_slug")];
let follows = slug.value === "";

slug.addEventListener("input", () => (follows = slug.value === ""));
name.addEventListener("input", () => {
  const words = name.value.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  if (follows) slug.value = words.join("-").slice(0, slug.maxLength);
});
