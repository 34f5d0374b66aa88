export const DAY_MS = 86_400_000;
const QUARTER_HOUR_MS = 900_000;

/** The instants at which a zone's clocks show a time: two as they go back, none as they go forward. */
export type ZoneResolver = (wallMs: number) => number[];

/** Throws RangeError for an unknown zone. */
export function createZoneResolver(timeZone: string): ZoneResolver {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  const offsets = new Map<number, number>();

  function offsetMs(atMs: number): number {
    const quarter = Math.floor(atMs / QUARTER_HOUR_MS);
    let offset = offsets.get(quarter);
    if (offset === undefined) {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(atMs)) ?? [];
      offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
      offsets.set(quarter, offset);
    }
    return offset;
  }

  return (wallMs) =>
    [...new Set([offsetMs(wallMs - DAY_MS), offsetMs(wallMs + DAY_MS)])]
      .map((offset) => wallMs - offset)
      .filter((atMs) => atMs + offsetMs(atMs) === wallMs);
}
