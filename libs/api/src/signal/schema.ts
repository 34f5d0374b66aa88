import * as z from 'zod';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { maxWaitFields, maxWaitRules } from '../max-wait/index.ts';
import {
  atMostOneOf,
  count,
  duration,
  formatDuration,
  exactlyOneOf,
  text,
  withRules,
  type Rule,
} from '../schema/index.ts';
import { SOURCE_NAMES, sourceFields } from '../sources/index.ts';
import { DEFAULT_TIMEOUT_MS } from './policy.ts';

const RULES = ['perReplica', 'targetValue', 'utilization', 'busyShare', 'maxWait'];
const MAX_SIGNALS = 32;

export function signalName(description: string): z.ZodString {
  return text(description, 63).regex(/^[A-Za-z0-9_][-A-Za-z0-9_.]*$/, 'use letters, digits, "_", "-" and "."');
}

function target(description: string): z.ZodNumber {
  return z.number().positive().describe(description);
}

function atLeast(field: string, shortest: string): Rule {
  return {
    rule: `!has(self.${field}) || duration(self.${field}) >= duration('${shortest}')`,
    message: `${field} must be ${shortest} or longer`,
    fieldPath: `.${field}`,
  };
}

function hasAny(fields: string[]): string {
  return `(${fields.map((field) => `has(self.${field})`).join(' || ')})`;
}

function hasRole(role: string): string {
  return `(has(self.role) && self.role == '${role}')`;
}

const [UP, DOWN] = [String(DEFAULTS.busyShare.upThreshold), String(DEFAULTS.busyShare.downThreshold)];

const busyShare = withRules(
  z
    .strictObject({
      upThreshold: z.number().positive().max(1).describe(`Grow at this share or above. Default ${UP}.`).optional(),
      downThreshold: z.number().min(0).max(1).describe(`Shrink below this share. Default ${DOWN}.`).optional(),
      upFactor: z
        .number()
        .min(1)
        .max(1000)
        .describe(`Multiplies the count to grow. Default ${String(DEFAULTS.busyShare.upFactor)}.`)
        .optional(),
      downFactor: z
        .number()
        .min(0)
        .max(1)
        .describe(`Multiplies the count to shrink. Default ${String(DEFAULTS.busyShare.downFactor)}.`)
        .optional(),
      upStep: count('Replicas to add, in place of upFactor.').optional(),
      downStep: count('Replicas to remove, in place of downFactor.').optional(),
    })
    .describe('Rule: scale by the share of replicas that are busy. The value is the number of busy replicas.'),
  atMostOneOf(['upFactor', 'upStep']),
  atMostOneOf(['downFactor', 'downStep']),
  {
    rule: `(has(self.downThreshold) ? self.downThreshold : ${DOWN}) <= (has(self.upThreshold) ? self.upThreshold : ${UP})`,
    message: `downThreshold (default ${DOWN}) must not be above upThreshold (default ${UP})`,
    fieldPath: '.downThreshold',
  },
);

const forecast = withRules(
  z
    .strictObject({
      lead: duration(
        'How long replicas take to be of use, up to 6h. Default: their measured start-up time.',
      ).optional(),
    })
    .describe("Learn the signal's daily and weekly rises, and start replicas ahead of them. {} turns it on."),
  {
    rule: "!has(self.lead) || duration(self.lead) <= duration('6h')",
    message: 'lead must be 6h or shorter',
    fieldPath: '.lead',
  },
);

/** What a signal has in every kind. */
export const commonSignalFields = {
  name: signalName('Unique in the policy. Reasons and formulas refer to it.'),
  ...sourceFields,
  formula: text(
    'In place of a source: a CEL expression over the other signals, replicas, schedules and now.',
    1024,
  ).optional(),
  rounding: z.enum(['Up', 'Down']).describe('How the division rounds. Default Up, or Down for a ceiling.').optional(),
  role: z
    .enum(['Demand', 'Ceiling', 'Input'])
    .describe('Demand (the default) asks for a count, Ceiling limits the count, and Input only feeds formulas.')
    .optional(),
  activationThreshold: z.number().min(0).describe('The signal is active above this value. Default 0.').optional(),
  treatNoDataAsZero: z.boolean().describe('Count an empty result as 0. An error is never 0.').optional(),
  interval: duration(
    `How often to read. Default ${formatDuration(DEFAULTS.intervalMs)}, or longer for SQL and metered APIs.`,
  ).optional(),
  timeout: duration(
    `How long one read may take. Default ${formatDuration(DEFAULT_TIMEOUT_MS)}, or longer for a source of many calls.`,
  ).optional(),
  cacheFor: duration('Read only this often. From 1m up, the value also survives a restart.').optional(),
};

export const commonSignalRules: Rule[] = [
  exactlyOneOf([...SOURCE_NAMES, 'formula']),
  atLeast('interval', '100ms'),
  atLeast('timeout', '10ms'),
  atLeast('cacheFor', '1s'),
  {
    rule: `!has(self.formula) || !${hasAny(['timeout', 'cacheFor', 'treatNoDataAsZero'])}`,
    message: 'a formula is not read: set timeout, cacheFor and treatNoDataAsZero on the signals that it names',
    fieldPath: '.formula',
  },
];

export const signalSchema = withRules(
  z.strictObject({
    ...commonSignalFields,
    perReplica: target('Rule: one replica for each this much of the value; may be a fraction.').optional(),
    targetValue: target('Rule: scale the ready replicas in proportion, to bring the value to this.').optional(),
    utilization: target('Rule, for cpu and memory: the percentage of their requests that pods should use.').optional(),
    busyShare: busyShare.optional(),
    ...maxWaitFields,
    forecast: forecast.optional(),
    activates: z
      .boolean()
      .describe(
        'Whether the signal can keep the workload from zero or idle. Default true, except for cpu, memory and a customMetric of pods.',
      )
      .optional(),
    peekAfter: duration(
      'For a source inside the workload: wake one replica to read it after this long at 0.',
    ).optional(),
    settleTime: duration(
      `How long targetValue, busyShare and formulas wait before they build on a new count. Default ${formatDuration(DEFAULTS.settleMs)}.`,
    ).optional(),
  }),
  ...commonSignalRules,
  ...maxWaitRules,
  atMostOneOf(RULES),
  atLeast('peekAfter', '1s'),
  {
    rule: `${hasAny([...RULES, 'formula', 'external', 'modelServer'])} || ${hasRole('Input')}`,
    message: `set a rule (one of ${RULES.join(', ')}), or role: Input if the signal only feeds a formula`,
  },
  {
    rule: `!${hasRole('Input')} || !${hasAny([...RULES, 'activationThreshold'])}`,
    message: 'a signal with role Input takes no rule and no activationThreshold',
    fieldPath: '.role',
  },
  {
    rule: `!${hasRole('Ceiling')} || !${hasAny(['utilization', 'busyShare', 'maxWait'])}`,
    message: 'a signal with role Ceiling takes perReplica or targetValue',
    fieldPath: '.role',
  },
  {
    rule: `!has(self.modelServer) || !${hasRole('Ceiling')} || ${hasAny(['perReplica', 'targetValue'])}`,
    message: 'a signal with role Ceiling takes perReplica or targetValue',
    fieldPath: '.role',
  },
  {
    rule: `!has(self.forecast) || !(has(self.maxWait) || ${hasRole('Ceiling')} || ${hasRole('Input')})`,
    message: 'forecast needs the role Demand, and maxWait has forecasts of its own: remove forecast',
    fieldPath: '.forecast',
  },
  {
    rule: '!has(self.rounding) || has(self.perReplica) || has(self.formula)',
    message: 'rounding belongs to perReplica: set perReplica, or remove it',
    fieldPath: '.rounding',
  },
  {
    rule: '!has(self.utilization) || has(self.cpu) || has(self.memory)',
    message: 'utilization needs the source cpu or memory',
    fieldPath: '.utilization',
  },
  {
    rule: `!has(self.formula) || !${hasAny(['maxWait', 'peekAfter'])}`,
    message: 'maxWait and peekAfter need a source, not a formula',
    fieldPath: '.formula',
  },
);

export type Signal = z.infer<typeof signalSchema>;

/** A list of signals in which the API server refuses a repeated name. */
export function signalList<Item extends z.ZodType>(item: Item, description: string): z.ZodArray<Item> {
  const list = z
    .array(item)
    .max(MAX_SIGNALS)
    .meta({ description, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] });
  return withRules(list, {
    rule: "self.exists(s, has(s.formula)) || !self.exists(s, has(s.role) && s.role == 'Input')",
    message: 'a signal with role Input needs a formula that uses it: add one, or give the signal a rule',
  });
}

/** Each signal's health, for a status. Live values are served over gRPC. */
export const signalStatusField = z
  .array(
    z.strictObject({
      name: z.string().describe("The signal's name."),
      health: z.string().describe('Healthy, Pending, Failing, Fallback or Asleep.'),
      reason: z.string().describe('A CamelCase cause, unless it is healthy.').optional(),
      message: z.string().describe('The cause in words.').optional(),
      warnings: z.array(z.string()).describe('What may not go as its author expects, and the cure.').optional(),
    }),
  )
  .describe("Each signal's health.")
  .optional();
