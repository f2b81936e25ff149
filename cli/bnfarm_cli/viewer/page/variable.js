// The panel of the selected variable: observing it, and editing its name, states and arcs.

import { Unreachable } from "../shared/api.js";
import { byId, fill, html, say } from "../shared/dom.js";
import { percent } from "../shared/numbers.js";
import { report } from "./banner.js";
import { chip } from "./chips.js";
import { toggleFinding } from "./evidence.js";
import { edit } from "./server.js";
import { store, toggleChosen, watch } from "./store.js";
import { editTable } from "./table.js";

const panel = byId("variable");
const problem = html("p", { class: "problem", role: "alert", hidden: true });
const all = (selector) => [...panel.querySelectorAll(selector)];
let builtFor = null;

/** Moves the keyboard to the panel: to the name, or else to the first state. */
export function focusVariable({ toName = false } = {}) {
  if (toName) panel.querySelector(".name").select();
  panel.querySelector(toName ? ".name" : ".observe").focus();
}

/** Sends an edit. A refusal is shown under the row that it came from. */
async function send(event, kind, details) {
  const row = event.target.closest(".row, .chips");
  try {
    await edit(kind, { variable: store.selected, ...details });
  } catch (error) {
    if (error instanceof Unreachable || !row.isConnected) return report(error);
    row.after(problem);
    say(problem, error.message);
  }
}

function button(label, onclick, { text = label, ...attributes } = {}) {
  const named = { "aria-label": label, title: text === label ? null : label, "data-key": label };
  return html("button", { ...named, onclick, ...attributes }, text);
}

function nameInput(label, kind, className, details) {
  const onchange = (event) => send(event, kind, { ...details, name: event.target.value });
  const named = { "aria-label": label, "data-key": label, spellcheck: "false" };
  return html("input", { ...named, class: `grow ${className}`, onchange });
}

function stateRow(_, state) {
  const label = `state ${state + 1}`;
  const observe = () => toggleFinding(store.selected, state);
  const remove = (event) => send(event, "remove state", { state });
  return html(
    "div",
    { class: "row" },
    nameInput(`Name of ${label}`, "rename state", "state-name", { state }),
    html("span", { class: "share number" }),
    button(`Observe ${label}`, observe, { text: "Observe", class: "observe" }),
    button(`Remove ${label}`, remove, { text: "✕", class: "quiet" }),
  );
}

/** `arcTo` gives the two ends of the arc between the selected variable and another. */
function arcSection(title, noun, linked, arcTo) {
  const options = store.document.variables
    .map(({ name }, other) => ({ name, other }))
    .filter(({ other }) => other !== store.selected && !linked.includes(other))
    .sort((first, second) => first.name.localeCompare(second.name, "en", { numeric: true }))
    .map(({ name, other }) => html("option", { value: other }, name));
  const choice = html("select", { class: "grow", "aria-label": `New ${noun}` }, options);
  const add = (event) => send(event, "add arc", arcTo(Number(choice.value)));
  const removal = `Remove ${noun}`;
  const chips = linked.map((other) =>
    chip(other, (event) => send(event, "remove arc", arcTo(other)), { removal }),
  );
  return [
    html("h3", {}, title),
    html("div", { class: "chips" }, chips),
    options.length > 0 && html("div", { class: "row" }, choice, button(`Add ${noun}`, add)),
  ];
}

function contents() {
  const { selected, document } = store;
  const { states, parents } = document.variables[selected];
  const children = [...document.variables.keys()].filter((other) =>
    document.variables[other].parents.includes(selected),
  );
  const choose = html("input", { type: "checkbox", onchange: () => toggleChosen(selected) });
  return [
    html(
      "div",
      { class: "row" },
      nameInput("Name of the variable", "rename variable", "name"),
      html("label", { class: "row" }, choose, "Explain"),
    ),
    states.map(stateRow),
    html(
      "div",
      { class: "row" },
      button("Add state", (event) => send(event, "add state")),
      button("Edit table", () => editTable(selected).catch(report)),
      button("Remove variable", (event) => send(event, "remove variable")),
    ),
    arcSection("Parents", "parent", parents, (parent) => ({ parent, variable: selected })),
    arcSection("Children", "child", children, (variable) => ({ parent: selected, variable })),
  ];
}

function build() {
  const { selected, document } = store;
  say(problem, "");
  if (selected === null) {
    builtFor = null;
    const hint = html("p", { class: "hint" }, "Click a variable's name to edit it.");
    return fill(panel, html("h2", {}, "Variable"), hint);
  }
  // A renaming keeps the controls, or the click that ended the typing would land on nothing.
  const shape = JSON.stringify(
    document.variables.map(({ name, states, parents }, variable) => [
      variable === selected ? states.length : name,
      parents,
    ]),
  );
  if (shape !== builtFor) fill(panel, contents());
  builtFor = shape;
  const { name, states } = document.variables[selected];
  all(".name, .state-name").forEach((input, index) => {
    // Comparing with what was last shown spares the text that is being typed.
    const text = [name, ...states][index];
    if (input.defaultValue !== text || input !== window.document.activeElement) {
      input.defaultValue = input.value = text;
    }
  });
}

function showAnswers() {
  const { selected, evidence, posterior, chosen } = store;
  if (selected === null) return;
  panel.querySelector("[type=checkbox]").checked = chosen.has(selected);
  all(".observe").forEach((observe, state) => {
    observe.setAttribute("aria-pressed", evidence.get(selected) === state);
  });
  all(".share").forEach((share, state) => {
    share.textContent = posterior ? percent(posterior.marginals[selected][state]) : "";
  });
}

watch(["selected"], build);
watch(["selected", "evidence", "chosen"], showAnswers);
