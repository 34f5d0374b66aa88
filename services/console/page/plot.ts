/** A value that holds from `atMs` until the next point. With no value there is a gap. */
export interface Point {
  atMs: number;
  value: number | undefined;
}

export interface Frame {
  fromMs: number;
  toMs: number;
  top: number;
}

/** Paths are drawn in a square of this size, which the page stretches. */
export const SIZE = 1000;

/** A round figure at or above the peak, whose half is round too. */
export function topFor(peak: number, whole: boolean): number {
  if (peak <= 0 || (whole && peak <= 2)) return 2;
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((factor) => Number((factor * magnitude).toPrecision(2)));
  return tops.find((top) => top >= peak && (!whole || top % 2 === 0)) ?? peak;
}

export function valueAt(points: Point[], atMs: number): number | undefined {
  return points.findLast((point) => point.atMs <= atMs)?.value;
}

/** SVG paths for a line of steps, and for the area under it. */
export function pathsOf(points: Point[], { fromMs, toMs, top }: Frame): { line: string; area: string } {
  const x = (atMs: number): string => (SIZE * Math.min(1, Math.max(0, (atMs - fromMs) / (toMs - fromMs)))).toFixed(1);
  let [line, area] = ['', ''];
  for (const [index, { atMs, value }] of points.entries()) {
    const endMs = points[index + 1]?.atMs ?? toMs;
    if (value === undefined || endMs < fromMs) continue;
    const y = (SIZE * (1 - Math.max(0, value) / top)).toFixed(1);
    const joined = line !== '' && points[index - 1]?.value !== undefined;
    line += joined ? `V${y}H${x(endMs)}` : `M${x(atMs)} ${y}H${x(endMs)}`;
    area += `M${x(atMs)} ${SIZE}V${y}H${x(endMs)}V${SIZE}Z`;
  }
  return { line, area };
}
