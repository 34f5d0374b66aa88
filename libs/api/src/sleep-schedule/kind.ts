import * as z from 'zod';
import { MAX_SCHEDULES, scheduleFields } from '../autoscaler/index.ts';
import { SLEEP_SCHEDULES } from '../registry/index.ts';
import {
  exactlyOneOf,
  labelRequirement,
  policyStatusFields,
  READY_COLUMN,
  timestamp,
  withRules,
} from '../schema/index.ts';
import type { KindDefinition, PolicyObject } from '../schema/index.ts';

const spec = z
  .strictObject({
    selector: z
      .strictObject({
        matchLabels: z
          .record(z.string(), z.string().max(63))
          .meta({ description: 'Labels that must have these values.', maxProperties: 16 })
          .optional(),
        matchExpressions: z.array(labelRequirement).max(16).describe('Requirements that must all be met.').optional(),
      })
      .describe("Selects the namespace's Deployments, StatefulSets, Workers and CronJobs. {} selects them all."),
    schedules: z
      .array(
        withRules(
          z.strictObject({ ...scheduleFields, name: scheduleFields.name.describe('For reasons.') }),
          exactlyOneOf(['cron', 'dates']),
        ),
      )
      .min(1)
      .max(MAX_SCHEDULES)
      .describe('The workloads sleep while any of these is open.'),
    wakeOnRequest: z.boolean().describe("Let a policy's requests signal wake its workload out of hours.").optional(),
    awakeUntil: timestamp('Nothing sleeps before this time. tideline keep-awake sets it.').optional(),
  })
  .describe('What sleeps, and when.');

const workload = z.strictObject({
  kind: z.string().describe('Its kind.'),
  name: z.string().describe('Its name.'),
  state: z.string().describe('Awake, Asleep, FallingAsleep, Waking, LeftToPolicy, WokenElsewhere or Driven.'),
  replicas: z.int().describe('The count that it will get back.').optional(),
});

const status = z
  .strictObject({
    ...policyStatusFields,
    target: z.string().describe('The selector, in words.').optional(),
    phase: z.string().describe('Asleep, Awake or KeptAwake.').optional(),
    until: timestamp('When the workloads next wake or fall asleep.').optional(),
    selectedWorkloads: z.int().describe('How many workloads it selects.').optional(),
    awakeWorkloads: z.int().describe('How many of them have replicas, or are not suspended.').optional(),
    workloads: z.array(workload).describe('The first 100.').optional(),
  })
  .describe('What sleeps now.');

export type SleepSchedule = PolicyObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const sleepScheduleKind: KindDefinition<z.infer<typeof spec>, z.infer<typeof status>> = {
  ...SLEEP_SCHEDULES,
  description: 'Puts workloads to sleep on a schedule, and gives each its own count back.',
  spec,
  status,
  columns: [
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    { name: 'Until', type: 'string', jsonPath: '.status.until' },
    { name: 'Selected', type: 'integer', jsonPath: '.status.selectedWorkloads' },
    { name: 'Awake', type: 'integer', jsonPath: '.status.awakeWorkloads' },
    READY_COLUMN,
  ],
};
