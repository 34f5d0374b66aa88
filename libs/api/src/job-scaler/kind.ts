import * as z from 'zod';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { boundsRules, deciderField, MAX_SCHEDULES, scheduleFields, scheduleRules } from '../autoscaler/index.ts';
import {
  claimField,
  count,
  duration,
  formatDuration,
  embedded,
  policyStatusFields,
  READY_COLUMN,
  REASON_COLUMN,
  text,
  timestamp,
  withRules,
  type KindDefinition,
  type PolicyObject,
  type TemplateMetadata,
} from '../schema/index.ts';
import { commonSignalFields, commonSignalRules, signalList, signalStatusField } from '../signal/index.ts';
import { JOB_SCALERS } from '../registry/index.ts';

/** The parts of a JobSpec that Tideline fills in. The rest is passed on as it is. */
export interface JobSpec {
  template?: { metadata?: TemplateMetadata; spec?: { restartPolicy?: string; [field: string]: unknown } };
  [field: string]: unknown;
}

const jobSignal = withRules(
  z.strictObject({
    ...commonSignalFields,
    perReplica: z.number().positive().describe('The work that one Job takes; may be a fraction. Default 1.').optional(),
    includesWorkInProgress: z
      .boolean()
      .describe('Whether the value counts the work that running Jobs hold. Default: what the source is known to do.')
      .optional(),
  }),
  ...commonSignalRules,
  {
    rule: '!has(self.cpu) && !has(self.memory)',
    message: 'cpu and memory measure a workload, which a JobScaler does not have: use another source',
  },
  { rule: '!has(self.requests)', message: 'requests wakes the pods of a Service: use an Autoscaler' },
);

const schedule = withRules(
  z.strictObject({
    ...scheduleFields,
    minJobs: count('Replaces minJobs while it is open.').optional(),
    maxJobs: count('Replaces maxJobs while it is open.').optional(),
  }),
  ...scheduleRules('minJobs', 'maxJobs'),
);

const jobTemplate = z
  .strictObject({
    metadata: z
      .strictObject({
        labels: z.record(z.string(), z.string()).describe('Labels for each Job.').optional(),
        annotations: z.record(z.string(), z.string()).describe('Annotations for each Job.').optional(),
      })
      .describe("Each Job's metadata.")
      .optional(),
    spec: embedded<JobSpec>("A JobSpec. Its pods' restartPolicy defaults to Never."),
  })
  .describe('The Job to create for each unit of work.');

const spec = withRules(
  z
    .strictObject({
      jobTemplate,
      minJobs: count('Unfinished Jobs to keep warm, in addition to demand. Default 0.').optional(),
      maxJobs: count('The most unfinished Jobs.'),
      signals: signalList(jobSignal, 'Each has one source, and measures the work that there is.').optional(),
      combine: z
        .enum(['Max', 'Min', 'Average', 'Sum'])
        .describe('How the active signals are combined. Default Max.')
        .optional(),
      deduct: z
        .enum(['Unfinished', 'Pending', 'Custom'])
        .describe("Which Jobs count against demand. Default: chosen by each signal's includesWorkInProgress.")
        .optional(),
      custom: z
        .strictObject({
          jobs: count('A fixed number to deduct. Default 0.').optional(),
          unfinishedShare: z.number().min(0).max(1).describe('The share of unfinished Jobs. Default 1.').optional(),
        })
        .describe('With deduct: Custom, what counts against demand. Pending Jobs always do.')
        .optional(),
      pendingPodConditions: z
        .array(text('A pod condition type, such as Ready.', 316))
        .max(16)
        .describe('A Job is pending until one of its pods has all of these. Default: until one runs.')
        .optional(),
      startupGrace: duration(
        `How long a Job's pod runs before it has taken its work. Default ${formatDuration(DEFAULTS.jobs.startupGraceMs)}.`,
      ).optional(),
      successfulJobsHistoryLimit: count(
        `Completed Jobs to keep. Default ${String(DEFAULTS.jobs.historyLimit)}.`,
      ).optional(),
      failedJobsHistoryLimit: count(`Failed Jobs to keep. Default ${String(DEFAULTS.jobs.historyLimit)}.`).optional(),
      rollout: z
        .strictObject({
          strategy: z
            .enum(['Gradual', 'Immediate'])
            .describe('Gradual (the default) lets Jobs of an earlier template finish; Immediate deletes them.')
            .optional(),
          propagation: z
            .enum(['Background', 'Foreground'])
            .describe('With Foreground, a deleted Job counts until its pods are gone. Default Background.')
            .optional(),
        })
        .describe('What a change of jobTemplate does to unfinished Jobs.')
        .optional(),
      inheritJobsOf: text(
        "A KEDA ScaledJob whose unfinished Jobs count as this policy's own. They are never deleted.",
        63,
      ).optional(),
      schedules: z.array(schedule).max(MAX_SCHEDULES).describe('Override the bounds for a time.').optional(),
      pause: z.strictObject({}).describe('An empty object stops new Jobs. Running ones go on.').optional(),
      dryRun: z.boolean().describe('Decide and report, but never create or delete a Job.').optional(),
      decider: deciderField,
    })
    .describe('What to run, and for what work.'),
  ...boundsRules('minJobs', 'maxJobs'),
  {
    rule: "has(self.custom) == (has(self.deduct) && self.deduct == 'Custom')",
    message: 'custom and deduct: Custom go together: set both or neither',
    fieldPath: '.custom',
  },
);

const status = z
  .strictObject({
    ...policyStatusFields,
    claim: claimField,
    unfinishedJobs: z.int().describe('Jobs that are neither complete nor failed.').optional(),
    pendingJobs: z.int().describe('Those of them that have not started.').optional(),
    desiredJobs: z.int().describe('The unfinished Jobs that there should be, also under dryRun.').optional(),
    lastActiveTime: timestamp('When activity last started or ended.').optional(),
    signals: signalStatusField,
  })
  .describe('What was last decided, and why.');

export type JobSignal = z.infer<typeof jobSignal>;
export type JobScalerSpec = z.infer<typeof spec>;
export type JobScalerStatus = z.infer<typeof status>;
export type JobScaler = PolicyObject<JobScalerSpec, JobScalerStatus>;

export const jobScalerKind: KindDefinition<JobScalerSpec, JobScalerStatus> = {
  ...JOB_SCALERS,
  description: 'Creates one Job for each unit of work.',
  spec,
  status,
  maxNameLength: 63,
  columns: [
    { name: 'Max', type: 'integer', jsonPath: '.spec.maxJobs' },
    { name: 'Unfinished', type: 'integer', jsonPath: '.status.unfinishedJobs' },
    { name: 'Pending', type: 'integer', jsonPath: '.status.pendingJobs' },
    READY_COLUMN,
    REASON_COLUMN,
  ],
};
