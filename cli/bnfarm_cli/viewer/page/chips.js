// A variable's name as a button that selects it, with another that removes it from its list.

import { html } from "../shared/dom.js";
import { nameOf, update } from "./store.js";

export function chip(variable, remove, { text = nameOf(variable), removal = "Remove" } = {}) {
  return html(
    "span",
    { class: "chip" },
    html("button", { onclick: () => update({ selected: variable }) }, text),
    html("button", { onclick: remove, "aria-label": `${removal} ${text}` }, "✕"),
  );
}
