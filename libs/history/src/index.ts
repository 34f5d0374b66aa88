export { arrivalsOf, type Arrivals } from './arrivals.ts';
export {
  clip,
  gapsIn,
  inOrder,
  lengthOf,
  merge,
  sameFigures,
  splitEvery,
  thin,
  type Period,
  type Sample,
} from './samples.ts';
export { addTotals, addUsage, NO_TOTALS, NO_USAGE, savingsOf, totalsOf, type Totals, type Usage } from './usage.ts';
export { momentOf } from './moment.ts';
