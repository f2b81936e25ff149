// What the page shows. Variables and states go by index.

const events = new EventTarget();

export const store = {
  /** The server's description of the network and its file. */
  document: null,
  /** The revision of the network. Saving replaces `document`, but not this. */
  network: null,
  /** The observed state of each observed variable. */
  evidence: new Map(),
  /** The answer for `evidence`, or null while there is none. */
  posterior: null,
  /** The variables to explain. */
  chosen: new Set(),
  selected: null,
};

/** Calls the listener whenever one of these parts of the store is replaced. */
export function watch(parts, listener) {
  events.addEventListener("change", ({ detail }) => {
    if (parts.some((part) => part in detail)) listener(detail);
  });
}

export function update(parts) {
  Object.assign(store, parts);
  events.dispatchEvent(new CustomEvent("change", { detail: parts }));
}

export const nameOf = (variable) => store.document.variables[variable].name;

export const stateName = (variable, state) => store.document.variables[variable].states[state];

export function namedEvidence(evidence) {
  return Object.fromEntries(
    [...evidence].map(([variable, state]) => [nameOf(variable), stateName(variable, state)]),
  );
}

export function toggleChosen(variable) {
  const chosen = new Set(store.chosen);
  if (!chosen.delete(variable)) chosen.add(variable);
  update({ chosen });
}

/** Takes a new description. The evidence and the choices follow their variables through edits. */
export function adopt(document) {
  const before = store.document;
  if (before?.revision === document.revision) return update({ document });
  const [old, now] = [before?.variables ?? [], document.variables];
  const moved = follower(
    old.map(({ name }) => name),
    now.map(({ name }) => name),
  );
  const evidence = [...store.evidence]
    .filter(([variable]) => moved(variable) !== null)
    .map(([variable, state]) => {
      const movedState = follower(old[variable].states, now[moved(variable)].states);
      return [moved(variable), movedState(state)];
    })
    .filter(([, state]) => state !== null);
  update({
    document,
    network: document.revision,
    evidence: new Map(evidence),
    posterior: null,
    chosen: new Set([...store.chosen].map(moved).filter((variable) => variable !== null)),
    selected: moved(store.selected),
  });
}

/** From an index in one list of names to the index in the next, or to null. */
function follower(before, after) {
  const indices = new Map(after.map((name, index) => [name, index]));
  const renamed = before.length === after.length;
  return (index) => indices.get(before[index]) ?? (renamed ? index : null);
}
