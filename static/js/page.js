// Reading a page's data, and building elements. Text only ever goes in as text nodes.

export const byId = (id) => document.getElementById(id);

export const pageSetup = () => JSON.parse(byId("setup").textContent);

export function element(name, attributes = {}, ...children) {
  const made = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}
