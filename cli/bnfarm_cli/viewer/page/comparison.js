// The arcs that differ from the reference, as lists.

import { byId, fill, html } from "../shared/dom.js";
import { store, update, watch } from "./store.js";

const KINDS = { missing: "Missing", added: "Added", reversed: "Reversed" };

function arcButton([parent, child]) {
  const selected = store.document.variables.findIndex(({ name }) => name === child);
  const button = html("button", { onclick: () => update({ selected }) }, `${parent} → ${child}`);
  return html("span", { class: "chip" }, button);
}

function differences(comparison) {
  if (!comparison) {
    return html("p", { class: "notice" }, "Paused until both have the same variables again.");
  }
  return [
    html("p", { class: "hint" }, `SHD between the equivalence classes: ${comparison.shd}`),
    Object.entries(KINDS).map(([kind, title]) => [
      html("h3", {}, `${title}: ${comparison[kind].length}`),
      html("div", { class: "chips" }, comparison[kind].map(arcButton)),
    ]),
  ];
}

watch(["network"], () => {
  const { has_reference, comparison } = store.document;
  byId("comparison").hidden = !has_reference;
  fill(byId("comparison"), html("h2", {}, "Against the reference"), differences(comparison));
});
