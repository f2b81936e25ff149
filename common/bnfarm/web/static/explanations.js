// The K best explanations as a list. After the best, each shows what sets it apart from the best.

import { html } from "./dom.js";
import { fromLog } from "./numbers.js";

const MOST_SHOWN_IN_FULL = 6;

export function explanationList({ explanations, proved, log_p_evidence }) {
  const best = explanations[0]?.assignment ?? {};
  const inFull = Object.keys(best).length <= MOST_SHOWN_IN_FULL;
  const item = ({ assignment, log_joint }, rank) => {
    const shortened = rank > 0 && !inFull;
    const findings = Object.entries(assignment).map(([name, state]) => {
      const differs = state !== best[name];
      if (shortened && !differs) return null;
      return html("span", { class: differs ? "finding differs" : "finding" }, `${name} = ${state}`);
    });
    return html(
      "li",
      {},
      html("meter", {
        value: Math.exp(log_joint - explanations[0].log_joint),
        title: "Against the best",
      }),
      html("b", {}, fromLog(log_joint - (log_p_evidence ?? 0))),
      html("div", { class: "findings" }, shortened && "As the best, but for", findings),
    );
  };
  const verdict = proved ? "Proved to be the best" : "The best found, without a proof";
  const measure = log_p_evidence === null ? "together with" : "given";
  return [
    html("p", { class: "hint" }, `${verdict}. Probabilities are ${measure} the evidence.`),
    html("ol", { class: "explanations" }, explanations.map(item)),
  ];
}
