// Finding variables by a part of their name.

import { byId, fill, html } from "../shared/dom.js";
import { counted } from "../shared/numbers.js";
import { spotlight } from "./drawing.js";
import { nameOf, store, update, watch } from "./store.js";
import { focusVariable } from "./variable.js";

const MOST_LISTED = 10;

const [box, list] = [byId("search"), byId("matches")];
let matches = [];
let current = 0;

function search() {
  const text = box.value.trim().toLowerCase();
  const names = store.document.variables.map(({ name }) => name.toLowerCase());
  matches = text ? [...names.keys()].filter((variable) => names[variable].includes(text)) : [];
  matches.sort((first, second) => names[first].length - names[second].length);
  current = 0;
  spotlight(text ? matches : null);
  list.hidden = !text;
  showMatches();
}

function showMatches() {
  const first = Math.max(current - MOST_LISTED + 1, 0);
  const buttons = matches.slice(first, first + MOST_LISTED).map((variable) => {
    const attributes = { class: "quiet", "aria-current": variable === matches[current] && "true" };
    return html("button", { ...attributes, onclick: () => pick(variable) }, nameOf(variable));
  });
  fill(list, html("span", { class: "hint" }, counted(matches.length, "variable")), buttons);
}

function pick(variable) {
  box.value = "";
  search();
  update({ selected: variable });
  focusVariable();
}

box.addEventListener("input", search);
box.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (step === undefined || !matches.length) return;
  event.preventDefault();
  if (step === 0) return pick(matches[current]);
  current = (current + step + matches.length) % matches.length;
  showMatches();
});
watch(["network"], search);
