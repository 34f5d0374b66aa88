import { conditionColumn, count, timestamp, type PrinterColumn } from '@tideline/api/schema';
import * as z from 'zod';

export function optionalText(description: string): z.ZodOptional<z.ZodString> {
  return z.string().describe(description).optional();
}

export function seconds(description: string, least = 0): z.ZodOptional<z.ZodInt> {
  return z
    .int()
    .min(least)
    .max(2 ** 31 - 1)
    .describe(description)
    .optional();
}

const trigger = z.strictObject({
  type: z.string().describe('What to read, such as redis or prometheus.'),
  name: optionalText('Unique among the triggers. A formula refers to it.'),
  metadata: z.record(z.string(), z.string()).describe("The type's settings."),
  authenticationRef: z
    .strictObject({
      name: z.string().describe('Its name.'),
      kind: optionalText('TriggerAuthentication (the default) or ClusterTriggerAuthentication.'),
    })
    .describe('Where the credentials come from.')
    .optional(),
  metricType: optionalText('AverageValue (the default) or Value; for cpu and memory, Utilization or AverageValue.'),
  useCachedMetrics: z.boolean().describe('Read only once in each pollingInterval.').optional(),
});

export type Trigger = z.infer<typeof trigger>;

/** What a ScaledObject and a ScaledJob have in common. */
export const scalingFields = {
  pollingInterval: seconds('Seconds between reads. Default 30.', 1),
  minReplicaCount: count('The lower bound. Default 0.').optional(),
  maxReplicaCount: count('The upper bound. Default 100.').optional(),
  triggers: z.array(trigger).min(1).describe('What to scale on.'),
};

const condition = z.strictObject({
  type: z.string().describe('Ready, Active, Fallback or Paused.'),
  status: z.string().describe('True, False or Unknown.'),
  reason: optionalText('A CamelCase cause.'),
  message: optionalText('The cause in words.'),
});

export type KedaCondition = z.infer<typeof condition>;

export const statusFields = {
  conditions: z.array(condition).describe('The state of the object.').optional(),
  lastActiveTime: timestamp('When activity last started or ended.').optional(),
  triggersTypes: optionalText("The triggers' types, with commas."),
  authenticationsTypes: optionalText('The names in their authenticationRefs, with commas.'),
};

export function scalingColumns(conditions: string[]): PrinterColumn[] {
  return [
    { name: 'Min', type: 'integer', jsonPath: '.spec.minReplicaCount' },
    { name: 'Max', type: 'integer', jsonPath: '.spec.maxReplicaCount' },
    ...conditions.map(conditionColumn),
    { name: 'Triggers', type: 'string', jsonPath: '.status.triggersTypes' },
    { name: 'Authentications', type: 'string', jsonPath: '.status.authenticationsTypes' },
  ];
}
