import type { JobScalerSpec } from '@tideline/api/job-scaler';
import { count, embedded, type KindDefinition } from '@tideline/api/schema';
import * as z from 'zod';
import { SCALED_JOBS } from '@tideline/api/registry';
import { optionalText, scalingColumns, scalingFields, statusFields } from './fields.ts';

const rolloutStrategy = z.enum(['default', 'immediate', 'gradual']);

const scalingStrategy = z
  .strictObject({
    strategy: z
      .enum(['default', 'custom', 'accurate', 'eager'])
      .describe('Which Jobs count against demand.')
      .optional(),
    customScalingQueueLengthDeduction: count('With custom, a fixed number of Jobs to deduct.').optional(),
    customScalingRunningJobPercentage: optionalText(
      'With custom, the share of unfinished Jobs to deduct, such as 0.5.',
    ),
    pendingPodConditions: z.array(z.string()).describe('A Job is pending until a pod has all of these.').optional(),
    multipleScalersCalculation: z.enum(['max', 'min', 'avg', 'sum']).describe('Default max.').optional(),
  })
  .describe('How demand becomes Jobs.');

const spec = z
  .strictObject({
    jobTargetRef: embedded<JobScalerSpec['jobTemplate']['spec']>(
      "A JobSpec. Its pods' restartPolicy defaults to OnFailure.",
    ),
    ...scalingFields,
    envSourceContainerName: optionalText('The container that FromEnv keys refer to. Default: the first.'),
    successfulJobsHistoryLimit: count('Completed Jobs to keep. Default 100.').optional(),
    failedJobsHistoryLimit: count('Failed Jobs to keep. Default 100.').optional(),
    rolloutStrategy: rolloutStrategy.describe('The older name of rollout.strategy.').optional(),
    rollout: z
      .strictObject({
        strategy: rolloutStrategy.describe('Unless it is gradual, unfinished Jobs are deleted.').optional(),
        propagationPolicy: z.enum(['background', 'foreground']).describe('Default background.').optional(),
      })
      .describe('What a change of jobTargetRef does to unfinished Jobs.')
      .optional(),
    scalingStrategy: scalingStrategy.optional(),
  })
  .describe('What to run, and for what work.');

const status = z
  .strictObject(statusFields)
  .describe('The state of the object. The annotation tideline.dev/state holds more.');

export type ScaledJobSpec = z.infer<typeof spec>;

export const scaledJobKind: KindDefinition<ScaledJobSpec> = {
  ...SCALED_JOBS,
  description: 'Creates Jobs on triggers. Tideline serves it as a JobScaler.',
  spec,
  status,
  maxNameLength: 63,
  columns: scalingColumns(['Ready', 'Active', 'Paused']),
};
