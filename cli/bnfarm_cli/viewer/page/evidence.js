// Observing states, and fetching the posteriors that follow.

import { Unreachable } from "../shared/api.js";
import { byId, fill, say } from "../shared/dom.js";
import { count, fromLog } from "../shared/numbers.js";
import { report } from "./banner.js";
import { chip } from "./chips.js";
import { ask } from "./server.js";
import { nameOf, namedEvidence, stateName, store, update, watch } from "./store.js";

const PATIENCE_MS = 250;

/** The evidence last asked for. The store gets it once it has proved possible. */
let wanted = new Map();

export function toggleFinding(variable, state) {
  const evidence = new Map(wanted);
  if (evidence.get(variable) === state) evidence.delete(variable);
  else evidence.set(variable, state);
  propagate(evidence);
}

async function propagate(evidence) {
  wanted = evidence;
  if (!store.document.variables.length) return showFindings();
  const timer = setTimeout(() => wanted === evidence && showWaiting(), PATIENCE_MS);
  try {
    const posterior = await ask("posterior", { evidence: namedEvidence(evidence) });
    if (wanted !== evidence) return;
    say(byId("evidence-problem"), "");
    update({ evidence, posterior });
  } catch (error) {
    if (wanted === evidence) refuse(evidence, error);
  } finally {
    clearTimeout(timer);
  }
}

function refuse(evidence, error) {
  // After an edit that makes the findings impossible, they must be removable one at a time.
  if (store.posterior === null) update({ evidence });
  else showFindings();
  wanted = store.evidence;
  if (error instanceof Unreachable) report(error);
  else say(byId("evidence-problem"), error.message);
}

function showWaiting() {
  byId("canvas").classList.add("waiting");
  byId("evidence-status").textContent = "Computing… The first run after installing takes longer.";
}

function showFindings() {
  const { evidence, posterior } = store;
  const chips = [...evidence].map(([variable, state]) =>
    chip(variable, () => toggleFinding(variable, state), {
      text: `${nameOf(variable)} = ${stateName(variable, state)}`,
    }),
  );
  fill(byId("findings"), chips);
  byId("canvas").classList.remove("waiting");
  byId("clear-evidence").hidden = !evidence.size;
  byId("evidence-status").textContent = evidence.size
    ? posterior && `Probability of the evidence: ${fromLog(posterior.log_p_evidence)}`
    : "Click a state to observe it.";
  const samples = posterior?.effective_samples;
  say(
    byId("estimated"),
    samples &&
      "This network is too wide for exact inference. The bars are estimates, " +
        `worth ${count(samples)} independent samples.`,
  );
}

byId("clear-evidence").addEventListener("click", () => propagate(new Map()));
watch(["evidence"], showFindings);
watch(["network"], () => propagate(store.evidence));
