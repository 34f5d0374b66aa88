const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** In its two largest units, such as 4m12s. */
export function roughDuration(durationMs: number): string {
  const seconds = Math.max(0, Math.round(durationMs / 1000));
  const first = UNITS.findIndex(([, size]) => seconds >= size);
  const [[unit, size] = UNITS[3], next] = UNITS.slice(first);
  const rest = next ? Math.floor((seconds % size) / next[1]) : 0;
  return `${String(Math.floor(seconds / size))}${unit}${next && rest > 0 ? String(rest) + next[0] : ''}`;
}

export function relativeTime(atMs: number, nowMs: number): string {
  return atMs > nowMs ? `in ${roughDuration(atMs - nowMs)}` : `${roughDuration(nowMs - atMs)} ago`;
}

/** In the local zone, with the date unless it is today, and how far away it is. */
export function moment(atMs: number, nowMs: number): string {
  const at = new Date(atMs);
  if (Number.isNaN(at.getTime())) return 'an unknown time';
  // Swedish dates are those of ISO 8601.
  const day = at.toDateString() === new Date(nowMs).toDateString() ? '' : `${at.toLocaleDateString('sv')} `;
  const time = at.toLocaleTimeString('en-US', { hourCycle: 'h23', timeZoneName: 'short' });
  return `${day}${time} (${relativeTime(atMs, nowMs)})`;
}
