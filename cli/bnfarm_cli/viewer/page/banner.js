// Problems that have no better place on the page.

import { byId, say } from "../shared/dom.js";
import { watch } from "./store.js";

const listeners = [];

export function report(error) {
  say(byId("banner-text"), error.message);
  byId("banner").hidden = false;
  for (const listener of listeners) listener(error);
}

export const onReport = (listener) => listeners.push(listener);

const dismiss = () => (byId("banner").hidden = true);

byId("dismiss").addEventListener("click", dismiss);
watch(["document"], dismiss);
