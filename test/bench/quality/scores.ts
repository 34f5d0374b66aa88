import { formatTable, percent, type Simulation } from '@tideline/simulator';

const AIM = 0.99;
const DAY_SECONDS = 86_400;

/** The default model first. In the last, the wait is twice the start-up time. */
export const SETTINGS = [
  { maxWaitSeconds: 10, startupSeconds: 60 },
  { maxWaitSeconds: 30, startupSeconds: 60 },
  { maxWaitSeconds: 30, startupSeconds: 180 },
  { maxWaitSeconds: 10, startupSeconds: 15 },
  { maxWaitSeconds: 120, startupSeconds: 60 },
];

export interface Score {
  trace: string;
  days: number;
  cost: number;
  onTime: number;
  changesPerHour: number;
  /** The cost of the cheapest setting that keeps the aim, if any does. */
  hpaOnRate: number | null;
  hpaOnBacklog: number | null;
  /** Waste is cost minus 1. Against the cheaper of the two. */
  wasteRatio: number | null;
}

export interface Verdict {
  /** Traces of a day or more on which some HPA keeps the aim. Tideline's own result plays no part in the choice. */
  compared: string[];
  missed: string[];
  /** The geometric mean over those compared. */
  wasteRatio: number | null;
}

export interface Result {
  maxWaitSeconds: number;
  startupSeconds: number;
  scores: Score[];
  verdict: Verdict;
}

export function scoreOf(trace: string, { cost, onTime, changes, seconds, hpa }: Simulation): Score {
  const [hpaOnRate, hpaOnBacklog] = [hpa.arrivalRate?.best?.cost ?? null, hpa.backlog?.best?.cost ?? null];
  const cheapest = Math.min(hpaOnRate ?? Infinity, hpaOnBacklog ?? Infinity);
  const wasteRatio = cheapest < Infinity ? (cost - 1) / (cheapest - 1) : null;
  return {
    trace,
    days: seconds / DAY_SECONDS,
    cost,
    onTime,
    changesPerHour: (changes * 3600) / seconds,
    hpaOnRate,
    hpaOnBacklog,
    wasteRatio,
  };
}

export function verdictOf(scores: Score[]): Verdict {
  const compared = scores.filter(({ days, wasteRatio }) => days >= 1 && wasteRatio !== null);
  const logSum = compared.reduce((sum, { wasteRatio }) => sum + Math.log(wasteRatio ?? 1), 0);
  return {
    compared: compared.map(({ trace }) => trace),
    missed: scores.filter(({ onTime }) => onTime < AIM).map(({ trace }) => trace),
    wasteRatio: compared.length > 0 ? Math.exp(logSum / compared.length) : null,
  };
}

export function formatSetting({ maxWaitSeconds, startupSeconds, scores, verdict }: Result): string {
  const fixed = (value: number | null): string => value?.toFixed(2) ?? 'none';
  const rows = scores.map((score) => [
    `${score.trace}${verdict.compared.includes(score.trace) ? ' *' : ''}`,
    percent(score.onTime),
    ...[score.cost, score.hpaOnRate, score.hpaOnBacklog, score.wasteRatio].map(fixed),
    score.changesPerHour.toFixed(0),
  ]);
  return [
    `Wait ${maxWaitSeconds}s, start-up ${startupSeconds}s`,
    formatTable([['Trace', 'On time', 'Cost', 'HPA on rate', 'HPA on backlog', 'Waste ratio', 'Changes/h'], ...rows]),
    `Waste against the tuned HPA, geometric mean of *: ${fixed(verdict.wasteRatio)} (* a day or longer, and an HPA keeps 99%)`,
    `Below 99% on time: ${verdict.missed.join(', ') || 'none'}`,
  ].join('\n');
}
