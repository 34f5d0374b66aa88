import * as z from 'zod';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { MAX_SCHEDULES, scheduleFields } from '../autoscaler/index.ts';
import { duration, exactlyOneOf, formatDuration, withRules } from '../schema/index.ts';

const { threshold, holdMs, slack, evictionsPerHour } = DEFAULTS.consolidation;

const quietHours = withRules(
  z.strictObject({ ...scheduleFields, name: scheduleFields.name.describe('For reasons.') }),
  exactlyOneOf(['cron', 'dates']),
);

export const consolidation = z
  .strictObject({
    threshold: z
      .number()
      .min(0)
      .max(1)
      .describe(`Pods are moved off a node whose requests are under this share of it. Default ${String(threshold)}.`)
      .optional(),
    hold: duration(`How long it must stay so. Default ${formatDuration(holdMs)}.`).optional(),
    slack: z
      .number()
      .min(0)
      .max(0.9)
      .describe(`The share of the other nodes' cpu and memory that must stay free. Default ${String(slack)}.`)
      .optional(),
    evictionsPerHour: z
      .int()
      .min(0)
      .max(1000)
      .describe(`The most for each workload. Default ${String(evictionsPerHour)}; with 0, nodes are only steered.`)
      .optional(),
    quietHours: z.array(quietHours).max(MAX_SCHEDULES).describe('No pod is moved while one is open.').optional(),
    singleReplicas: z
      .enum(['ReplaceFirst', 'Evict', 'Stay'])
      .describe("How a workload's only pod is moved. Default ReplaceFirst: once its replacement is ready.")
      .optional(),
  })
  .describe('Empties thinly used nodes. An empty object turns it on.');

export const consolidationStatus = z
  .strictObject({
    steered: z.array(z.string()).describe('The nodes that scale-downs are steered to.').optional(),
    moving: z.string().describe('The node whose pods are being moved.').optional(),
    pinned: z
      .array(z.strictObject({ node: z.string().describe('Its name.'), reason: z.string().describe('What keeps it.') }))
      .max(10)
      .describe('Thinly used nodes that are not being emptied.')
      .optional(),
    evictions: z.int().describe('How many pods have been moved in all.').optional(),
  })
  .describe('What consolidation is doing.');
