// The dialog that edits a variable's table, a page of rows at a time.

import { byId, fill, html, say } from "../shared/dom.js";
import { count } from "../shared/numbers.js";
import { ask, edit, settled } from "./server.js";
import { nameOf, store } from "./store.js";

const dialog = byId("table-dialog");
const problem = byId("table-problem");

/** The open table: its variable, its page, and the typed texts of each changed row. */
let open = null;

export const hasDraft = () => dialog.open && open.draft.size > 0;

export async function editTable(variable) {
  await settled();
  open = { variable, network: store.network, draft: new Map() };
  const parents = store.document.variables[variable].parents.map(nameOf).join(", ");
  byId("table-title").textContent = `P(${nameOf(variable)}${parents && ` | ${parents}`})`;
  say(problem, "");
  await showPage(0);
  dialog.showModal();
  dialog.querySelector("input").select();
}

/** "0.25", "0,25" and "25%" are one number. Anything else is NaN. */
function parse(text) {
  const match = /^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*(%)?$/i.exec(text.trim().replace(",", "."));
  return match ? Number(match[1] + (match[2] ?? "")) / (match[3] ? 100 : 1) : NaN;
}

function parentStates(row) {
  const { variables } = store.document;
  return variables[open.variable].parents.reduceRight((labels, parent) => {
    const { states } = variables[parent];
    const label = states[row % states.length];
    row = Math.floor(row / states.length);
    return [label, ...labels];
  }, []);
}

function tableRow(values, row) {
  const given = parentStates(row);
  const { states } = store.document.variables[open.variable];
  const texts = open.draft.get(row) ?? values.map(String);
  const sum = html("td", { class: "number sum" });
  const showSum = () => {
    const total = texts.map(parse).reduce((left, right) => left + right);
    const fine = Math.abs(total - 1) < 1e-6;
    sum.textContent = Number.isNaN(total) ? "?" : `${+total.toPrecision(6)}${fine ? "" : " ≠ 1"}`;
    sum.classList.toggle("off", !fine);
  };
  const cells = texts.map((value, state) => {
    const oninput = ({ target }) => {
      texts[state] = target.value;
      open.draft.set(row, texts);
      target.closest("tr").classList.remove("refused");
      showSum();
    };
    const label = [states[state], given.join(", ")].filter(Boolean).join(" given ");
    return html(
      "td",
      {},
      html("input", { value, inputmode: "decimal", "aria-label": label, oninput }),
    );
  });
  showSum();
  const headers = given.map((label) => html("th", { scope: "row" }, label));
  return html("tr", { "data-row": row }, headers, cells, sum);
}

async function showPage(page) {
  const { variable, network } = open;
  const { rows, page_size, total } = await ask("table", { variable, page, revision: network });
  const { states, parents } = store.document.variables[variable];
  const first = page * page_size;
  Object.assign(open, { page, page_size });
  const titles = [
    parents.map((parent) => html("th", {}, nameOf(parent))),
    states.map((state) => html("th", { class: "own" }, state)),
    html("th", { class: "number" }, "Sum"),
  ];
  fill(
    byId("table"),
    html("thead", {}, html("tr", {}, titles)),
    html(
      "tbody",
      {},
      rows.map((values, index) => tableRow(values, first + index)),
    ),
  );
  byId("pager").hidden = total <= page_size;
  byId("previous-rows").disabled = page === 0;
  byId("next-rows").disabled = first + rows.length === total;
  const range = `${count(first + 1)} to ${count(first + rows.length)}`;
  byId("row-range").textContent = `Rows ${range} of ${count(total)}`;
}

async function pointAt(row, message) {
  say(problem, message);
  if (row === undefined) return;
  await showPage(Math.floor(row / open.page_size));
  const line = dialog.querySelector(`[data-row="${row}"]`);
  line.classList.add("refused");
  line.querySelector("input").focus();
}

async function apply() {
  for (const [row, texts] of open.draft) {
    const stray = texts.find((text) => !Number.isFinite(parse(text)));
    if (stray !== undefined) return pointAt(row, `“${stray}” is not a probability.`);
  }
  const rows = Object.fromEntries([...open.draft].map(([row, texts]) => [row, texts.map(parse)]));
  try {
    await edit("set rows", { variable: open.variable, rows }, open.network);
    dialog.close();
  } catch (error) {
    await pointAt(error.details?.row, error.message);
  }
}

const showProblem = (error) => say(problem, error.message);

byId("table-form").addEventListener("submit", (event) => {
  event.preventDefault();
  apply().catch(showProblem);
});
byId("previous-rows").addEventListener("click", () => showPage(open.page - 1).catch(showProblem));
byId("next-rows").addEventListener("click", () => showPage(open.page + 1).catch(showProblem));
byId("discard-table").addEventListener("click", () => dialog.close());
// Not the "cancel" event, which a browser skips on a second Escape.
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !hasDraft()) return;
  event.preventDefault();
  say(problem, "The table has changes. Apply them, or cancel.");
});
