// The buttons that change the whole network, and the page's keyboard shortcuts.

import { byId } from "../shared/dom.js";
import { counted } from "../shared/numbers.js";
import { report } from "./banner.js";
import { save } from "./saving.js";
import { change, edit } from "./server.js";
import { store, update, watch } from "./store.js";
import { focusVariable } from "./variable.js";

const step = (direction) => change(direction).catch(report);

async function addVariable() {
  await edit("add variable");
  update({ selected: store.document.variables.length - 1 });
  focusVariable({ toName: true });
}

function shortcut({ key, ctrlKey, metaKey, shiftKey, target }) {
  const inText = target.matches("input:not([type=checkbox])");
  const typing = inText && target.value !== target.defaultValue;
  const letter = ctrlKey || metaKey ? key.toLowerCase() : null;
  if (letter === "s") {
    return () => {
      target.blur(); // Sends a name that is being typed.
      save();
    };
  }
  if (letter === "z" && !typing) return () => step(shiftKey ? "redo" : "undo");
  if (letter === "y" && !typing) return () => step("redo");
  if (key === "/" && !inText) return () => byId("search").focus();
  if (key === "Escape" && !inText) return () => update({ selected: null });
}

byId("add-variable").addEventListener("click", () => addVariable().catch(report));
byId("undo").addEventListener("click", () => step("undo"));
byId("redo").addEventListener("click", () => step("redo"));
addEventListener("keydown", (event) => {
  const action = !document.querySelector("dialog[open]") && shortcut(event);
  if (!action) return;
  event.preventDefault();
  action();
});

watch(["document"], () => {
  const { variables, can_undo, can_redo } = store.document;
  const arcs = variables.reduce((sum, { parents }) => sum + parents.length, 0);
  byId("size").textContent = `${counted(variables.length, "variable")}, ${counted(arcs, "arc")}`;
  byId("undo").disabled = !can_undo;
  byId("redo").disabled = !can_redo;
});
