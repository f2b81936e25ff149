// The server's drawing, with the bars, the evidence and the selection painted onto it.

import { Canvas } from "../shared/canvas.js";
import { byId } from "../shared/dom.js";
import { percent } from "../shared/numbers.js";
import { toggleFinding } from "./evidence.js";
import { store, toggleChosen, update, watch } from "./store.js";

const canvas = new Canvas(byId("canvas"));
let shownText = null;
let boxes = [];
let arcs = [];

/** Fades all but these variables; null fades none. */
export function spotlight(variables) {
  boxes.forEach(({ node }, variable) => {
    node.classList.toggle("faded", variables !== null && !variables.includes(variable));
  });
}

function draw() {
  const { svg, variables } = store.document;
  byId("empty").hidden = variables.length > 0;
  if (svg === shownText) return;
  shownText = svg;
  const drawing = canvas.show(svg);
  arcs = [...drawing.querySelectorAll(".arc")];
  boxes = [...drawing.querySelectorAll(".node")].map((node) => ({
    node,
    rows: [...node.querySelectorAll(".state")].map((row) => ({
      row,
      bar: row.querySelector(".bar"),
      value: row.querySelector(".value"),
    })),
  }));
}

function paintBars() {
  boxes.forEach(({ node, rows }, variable) => {
    node.classList.toggle("observed", store.evidence.has(variable));
    rows.forEach(({ row, bar, value }, state) => {
      const probability = store.posterior?.marginals[variable][state];
      const text = probability === undefined ? "" : percent(probability);
      row.classList.toggle("observed", store.evidence.get(variable) === state);
      if (value.textContent === text) return;
      bar.setAttribute("transform", `scale(${probability ?? 0} 1)`);
      value.textContent = text;
    });
  });
}

function paintSelection(changed) {
  boxes.forEach(({ node }, variable) => {
    node.classList.toggle("selected", variable === store.selected);
    node.classList.toggle("chosen", store.chosen.has(variable));
  });
  for (const arc of arcs) {
    const ends = [arc.dataset.parent, arc.dataset.child].map(Number);
    arc.classList.toggle("near", ends.includes(store.selected));
  }
  if ("selected" in changed && store.selected !== null) canvas.reveal(boxes[store.selected].node);
}

byId("canvas").addEventListener("click", ({ target, shiftKey }) => {
  const [node, row] = [target.closest(".node"), target.closest(".state")];
  const variable = node && Number(node.dataset.variable);
  if (node && shiftKey) toggleChosen(variable);
  else if (row) toggleFinding(variable, Number(row.dataset.state));
  else if (target.closest("svg")) update({ selected: variable });
});

watch(["network"], draw);
watch(["evidence", "posterior"], paintBars);
watch(["selected", "chosen"], paintSelection);
