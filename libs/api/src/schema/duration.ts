import * as z from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION = /^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+)$/;

/** A duration such as `500ms`, `30s` or `1h30m`: the forms that CEL's `duration()` also reads. */
export function duration(description: string): z.ZodString {
  return z
    .string()
    .max(32)
    .regex(DURATION, 'write a duration with a unit, such as 500ms, 30s, 5m or 1h30m')
    .describe(description);
}

export const isDuration = (text: string): boolean => DURATION.test(text);

/** Reads a duration that the schema has accepted, in milliseconds. */
export function parseDuration(text: string): number;
export function parseDuration(text: string | undefined): number | undefined;
export function parseDuration(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!DURATION.test(text)) throw new RangeError(`"${text}" is not a duration; write one such as 500ms, 30s or 1h30m`);
  let totalMs = 0;
  for (const [, amount = '', unit = ''] of text.matchAll(/([0-9.]+)(ms|s|m|h)/g)) {
    totalMs += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  return Math.round(totalMs);
}

/** The shortest text that `parseDuration` reads back as the same number of milliseconds. */
export function formatDuration(durationMs: number): string {
  let leftMs = Math.max(0, Math.round(durationMs));
  let text = '';
  for (const [unit, unitMs] of Object.entries(UNIT_MS).reverse()) {
    const amount = Math.floor(leftMs / unitMs);
    if (amount > 0) text += `${String(amount)}${unit}`;
    leftMs -= amount * unitMs;
  }
  return text || '0s';
}
