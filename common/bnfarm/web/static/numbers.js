// Numbers as people read them.

/** Only what is impossible shows as 0%, and only what is certain as 100%. */
export function percent(probability) {
  if (probability === 0) return "0%";
  if (probability > 1 - 1e-12) return "100%";
  if (probability < 0.001) return "<0.1%";
  if (probability > 0.999) return ">99.9%";
  return `${(100 * probability).toFixed(1)}%`;
}

/** A probability from its natural logarithm, which may be below the smallest float. */
export function fromLog(logarithm) {
  if (logarithm > -7) return Math.exp(logarithm).toPrecision(3);
  const exponent = Math.floor(logarithm / Math.LN10);
  return `${Math.exp(logarithm - exponent * Math.LN10).toFixed(2)}e${exponent}`;
}

export const count = (value) => Math.round(value).toLocaleString("en");

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const fitness = (value) => value.toLocaleString("en", { maximumSignificantDigits: 7 });

export function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
