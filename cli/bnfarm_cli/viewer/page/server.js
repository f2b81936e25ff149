// Calls about the network. Changes go one after another, in the order that they were made.

import { Refusal, call } from "../shared/api.js";
import { adopt, store } from "./store.js";

let last = Promise.resolve();
let pending = 0;

function inTurn(work) {
  pending += 1;
  const turn = last.then(work).finally(() => (pending -= 1));
  last = turn.catch(() => {});
  return turn;
}

export const isChanging = () => pending > 0;

/** Resolves once the changes made so far have been answered. */
export const settled = () => last;

export const refresh = () => inTurn(async () => adopt(await call("document")));

export async function ask(path, body) {
  try {
    return await call(path, { revision: store.network, ...body });
  } catch (error) {
    if (error instanceof Refusal && error.status === 409) adopt(await call("document"));
    throw error;
  }
}

export const change = (path, body) => inTurn(async () => adopt(await ask(path, body)));

/** `revision` is for an edit that was prepared a while ago, and fits only that network. */
export function edit(kind, details, revision) {
  const pinned = revision === undefined ? {} : { revision };
  return change("edit", { change: { edit: kind, ...details }, ...pinned });
}
