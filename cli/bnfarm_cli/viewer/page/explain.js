// The K best explanations of the chosen variables, kept up to date with the evidence.

import { byId, fill, html, say } from "../shared/dom.js";
import { explanationList } from "../shared/explanations.js";
import { counted } from "../shared/numbers.js";
import { chip } from "./chips.js";
import { ask } from "./server.js";
import { nameOf, namedEvidence, store, toggleChosen, update, watch } from "./store.js";

const MOST_CHIPS = 12;

const list = byId("explanations");
const hint = (text) => fill(list, html("p", { class: "hint" }, text));
let asked = 0;

function showChosen() {
  const chosen = [...store.chosen];
  const chips = chosen.slice(0, MOST_CHIPS).map((one) => chip(one, () => toggleChosen(one)));
  const more = chosen.length - chips.length;
  fill(byId("chosen"), chips, more > 0 && `and ${counted(more, "other")}`);
  byId("choose-all").hidden = chosen.length > 0;
  byId("choose-none").hidden = chosen.length === 0;
}

async function explain() {
  const mine = ++asked;
  const over = [...store.chosen].filter((variable) => !store.evidence.has(variable)).map(nameOf);
  if (!store.chosen.size)
    return hint("Shift-click variables to list their likeliest joint states.");
  if (!over.length) return hint("Every chosen variable is observed.");
  if (!byId("k").checkValidity()) return hint(`K must be from 1 to ${byId("k").max}.`);
  if (store.posterior === null) return hint("Waiting for the posteriors.");
  hint("Searching…");
  try {
    const question = { evidence: namedEvidence(store.evidence), over, k: byId("k").valueAsNumber };
    const result = await ask("explain", question);
    if (mine === asked) fill(list, explanationList(result));
  } catch (error) {
    if (mine !== asked) return;
    fill(list, html("p", { class: "problem" }));
    say(list.firstChild, error.message);
  }
}

byId("k").addEventListener("input", explain);
byId("choose-none").addEventListener("click", () => update({ chosen: new Set() }));
byId("choose-all").addEventListener("click", () => {
  update({ chosen: new Set(store.document.variables.keys()) });
});
watch(["chosen"], showChosen);
watch(["chosen", "posterior"], explain);
