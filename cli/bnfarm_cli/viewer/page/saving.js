// Saving, downloading, and seeing to it that unsaved work is not lost.

import { fetchFile, offer } from "../shared/api.js";
import { byId, fill, html } from "../shared/dom.js";
import { onReport, report } from "./banner.js";
import { change, isChanging, settled } from "./server.js";
import { store, watch } from "./store.js";
import { hasDraft } from "./table.js";

const RESCUE_FORMAT = "bif";

const dialog = byId("overwrite-dialog");

/** The page's own copy of unsaved work, for when the server is stopped or killed. */
let rescue = null;

export async function save(overwrite = false) {
  if (!store.document.file) return download();
  try {
    await change("save", { overwrite });
  } catch (error) {
    if (!error.details?.may_overwrite) return report(error);
    byId("objection").textContent = error.message;
    dialog.showModal();
  }
}

async function download() {
  await settled();
  await fetchFile(`download/${byId("format").value}`).then(offer, report);
}

async function keepCopy() {
  const { network } = store;
  const copy = await fetchFile(`download/${RESCUE_FORMAT}`);
  if (network === store.network) rescue = copy;
}

function showFile() {
  const { file, title, unsaved, formats } = store.document;
  document.title = `${unsaved ? "• " : ""}${title} – bnfarm`;
  byId("title").textContent = title;
  byId("saved").textContent = unsaved ? "Unsaved changes" : "";
  byId("save").disabled = !file;
  byId("save").title = file ? `Save to ${file} (Ctrl+S)` : "Name a file with -o, or download.";
  if (!byId("format").length) {
    fill(
      byId("format"),
      formats.map((format) => html("option", { value: format }, `.${format}`)),
    );
  }
}

byId("save").addEventListener("click", () => save());
byId("download").addEventListener("click", download);
byId("rescue").addEventListener("click", () => offer(rescue));
byId("overwrite").addEventListener("click", () => save(true));
byId("download-instead").addEventListener("click", download);
dialog.addEventListener("click", ({ target }) => target.matches("button") && dialog.close());

addEventListener("beforeunload", (event) => {
  if (store.document?.unsaved || hasDraft() || isChanging()) event.preventDefault();
});
onReport(({ status }) => {
  // A refused token means that another server has taken the port.
  const gone = status === undefined || status === 403;
  byId("rescue").hidden = !(gone && rescue && store.document.unsaved);
});
watch(["document"], showFile);
watch(["network"], () => store.document.unsaved && keepCopy().catch(report));
