import type { Signal } from '@tideline/api/signal';
import { parseDuration } from '@tideline/api/schema';
import { sourceNameOf, sourceTraits, type SourceName } from '@tideline/api/sources';
import { InputError } from '../input-error.ts';

export const QUANTITIES = ['backlog', 'waiting', 'inProgress', 'arrivalRate', 'completionRate', 'cpu'] as const;
export type Quantity = (typeof QUANTITIES)[number];

/** What a source of a backlog can see: everything, as a Redis stream does; no work in progress; or only its length. */
export type SourceDetail = 'full' | 'totals' | 'backlog';

/** What a signal's source would read of the simulated queue. */
export interface Measure {
  quantity: Quantity | 'constant';
  /** Multiplies the quantity, or is the constant. */
  factor: number;
  /** For a rate: the time that it is averaged over. */
  windowSeconds?: number | undefined;
  /** For a backlog. */
  detail?: SourceDetail | undefined;
}

export const DEFAULT_RATE_WINDOW_SECONDS = 60;
const LONGEST_WINDOW_SECONDS = 86_400;

/** Sources whose value may be anything. Any other is a queue. */
const GENERIC: readonly SourceName[] = [
  'http',
  'push',
  'external',
  'pods',
  'memory',
  'customMetric',
  'externalMetric',
  'kubernetesResource',
  'cloudwatch',
  'googleMonitoring',
  'elasticsearch',
  'loki',
  'datadog',
  'newRelic',
  'kinesis',
];
/** The queues' own names for what they can report in place of their backlog. */
const QUEUE_MEASURES: Partial<Record<string, Quantity>> = {
  backlog: 'backlog',
  jobs: 'backlog',
  lag: 'waiting',
  ready: 'waiting',
  pending: 'inProgress',
  busyRunners: 'inProgress',
  publishRate: 'arrivalRate',
  deliveryRate: 'completionRate',
};

// One series or its sum, once labels and grouping are taken out. Arithmetic or another function could mean anything.
const PLAIN_RATE = /^(?:sum\()?(i?rate|increase)\(([\w:]+)\[((?:\d+[hms])+)\]\)\)?$/;
const PLAIN_GAUGE = /^(?:(?:sum|max)\()?([\w:]+)\)?$/;

function measureOfQuery(query: string): Measure | undefined {
  const bare = query.replace(/\{[^{}]*\}|\b(by|without)\s*\([^()]*\)|\s/g, '');
  const [, operator, counter = '', window = ''] = PLAIN_RATE.exec(bare) ?? [];
  if (operator && !/cpu|(seconds|bytes)_total$|_sum$|err|fail/i.test(counter)) {
    const windowSeconds = Math.min(LONGEST_WINDOW_SECONDS, Math.max(1, parseDuration(window) / 1000));
    const done = /complet|process|consum|deliver|handled|(_|\b)ack/i.test(counter);
    const factor = operator === 'increase' ? windowSeconds : 1;
    return { quantity: done ? 'completionRate' : 'arrivalRate', factor, windowSeconds };
  }
  const gauge = PLAIN_GAUGE.exec(bare)?.[1] ?? '';
  const counts =
    /backlog|depth|lag$|queue_(length|size|messages)/i.test(gauge) && !/rate|second|byte|age\b/.test(gauge);
  return counts ? { quantity: 'waiting', factor: 1 } : undefined;
}

function backlogOf(signal: Signal): Measure {
  if (!sourceTraits(signal).includesWorkInProgress) return { quantity: 'waiting', factor: 1 };
  return { quantity: 'backlog', factor: 1, detail: signal.kafka ? 'totals' : 'full' };
}

/** Undefined where the settings do not tell. */
export function measureOf(signal: Signal): Measure | undefined {
  if (signal.maxWait !== undefined) return backlogOf(signal);
  if (signal.cpu) return { quantity: 'cpu', factor: 1 };
  if (signal.prometheus) return measureOfQuery(signal.prometheus.query);
  const source = sourceNameOf(signal);
  if (GENERIC.includes(source) && !sourceTraits(signal).includesWorkInProgress) return undefined;
  const { measure = 'backlog' } = signal[source] as { measure?: string };
  const quantity = QUEUE_MEASURES[measure];
  return quantity === 'backlog' ? backlogOf(signal) : quantity && { quantity, factor: 1 };
}

/** Reads a number, or a quantity with an optional factor, such as `arrivalRate*60`. */
export function parseMeasure(text: string): Measure {
  const [name = '', factorText = '1', ...rest] = text.split('*').map((part) => part.trim());
  const quantity = QUANTITIES.find((one) => one.toLowerCase() === name.toLowerCase());
  const factor = Number((quantity ? factorText : text.trim()) || NaN);
  if (factor >= 0 && factor <= 1e15 && rest.length === 0) return { quantity: quantity ?? 'constant', factor };
  throw new InputError(`write a number, or one of ${QUANTITIES.join(', ')}, which a factor such as *60 may follow`);
}

const BACKLOGS: Record<SourceDetail, string> = {
  full: 'the messages waiting or in progress, with totals',
  totals: 'the backlog, with totals but not the work in progress',
  backlog: 'the messages waiting',
};

export function describeMeasure({ quantity, factor, windowSeconds, detail = 'full' }: Measure): string {
  if (quantity === 'constant') return `a constant ${String(factor)}`;
  const over = `a second, averaged over ${String(windowSeconds ?? DEFAULT_RATE_WINDOW_SECONDS)}s`;
  const subject = {
    backlog: BACKLOGS[detail],
    waiting: BACKLOGS.backlog,
    inProgress: 'the messages in progress',
    arrivalRate: `the arrivals ${over}`,
    completionRate: `the completions ${over}`,
    cpu: 'CPU, where a replica requests one core and uses it all when fully busy',
  }[quantity];
  return factor === 1 ? subject : `${subject}, times ${String(factor)}`;
}
