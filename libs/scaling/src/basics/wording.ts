const UNITS = [
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

/** A number as a reason quotes it. */
export function figure(value: number): string {
  if (Number.isInteger(value)) return String(value);
  return String(Math.abs(value) >= 1 ? Math.round(value * 100) / 100 : Number(value.toPrecision(3)));
}

export function percent(share: number): string {
  return `${figure(Math.round(share * 1000) / 10)}%`;
}

/** A duration as a manifest would give it, in its largest whole unit. */
export function span(durationMs: number): string {
  const [unit, unitMs] = UNITS.find(([, ms]) => durationMs > 0 && durationMs % ms === 0) ?? ['s', 1000];
  return figure(durationMs / unitMs) + unit;
}
