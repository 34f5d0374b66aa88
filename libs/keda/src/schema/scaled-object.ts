import { count, type KindDefinition } from '@tideline/api/schema';
import * as z from 'zod';
import { SCALED_OBJECTS } from '@tideline/api/registry';
import { behaviorSchema } from './behavior.ts';
import { optionalText, scalingColumns, scalingFields, seconds, statusFields } from './fields.ts';

const scalingModifiers = z
  .strictObject({
    formula: optionalText("An expression over the triggers' names."),
    target: optionalText("The result's target."),
    activationTarget: optionalText('The object is active above this result. Default 0.'),
    metricType: optionalText('AverageValue (the default) or Value.'),
  })
  .describe('Combines the triggers into one value.');

const advanced = z
  .strictObject({
    restoreToOriginalReplicaCount: z.boolean().describe('On deletion, restore the original count.').optional(),
    horizontalPodAutoscalerConfig: z
      .strictObject({ name: optionalText('The name of an HPA to take over.'), behavior: behaviorSchema.optional() })
      .describe('Windows and rate limits.')
      .optional(),
    scalingModifiers: scalingModifiers.optional(),
  })
  .describe('Further settings.');

const fallback = z
  .strictObject({
    failureThreshold: count('How many reads may fail in a row before it applies.'),
    replicas: count('The count to ask for.'),
    behavior: z
      .enum(['static', 'currentReplicas', 'currentReplicasIfHigher', 'currentReplicasIfLower', 'scalingModifiers'])
      .describe('How replicas is used. Default static.')
      .optional(),
  })
  .describe('What a failing trigger asks for.');

const spec = z
  .strictObject({
    scaleTargetRef: z
      .strictObject({
        name: z.string().describe('Its name, in the same namespace.'),
        apiVersion: optionalText('Default apps/v1.'),
        kind: optionalText('Any kind that has the scale subresource. Default Deployment.'),
        envSourceContainerName: optionalText('The container that FromEnv keys refer to. Default: the first.'),
      })
      .describe('The workload to scale.'),
    ...scalingFields,
    idleReplicaCount: count('The count while no trigger is active, below minReplicaCount.').optional(),
    cooldownPeriod: seconds('Quiet seconds before the last step, to zero or idle. Default 300.'),
    initialCooldownPeriod: seconds("Seconds after the object's creation in which that step is not taken."),
    fallback: fallback.optional(),
    advanced: advanced.optional(),
  })
  .describe('What to scale, and how.');

const health = z.strictObject({
  status: optionalText('Happy or Failing.'),
  numberOfFailures: z.int().describe('0 while it is happy.').optional(),
});

const status = z
  .strictObject({
    ...statusFields,
    scaleTargetKind: optionalText("The target's apiVersion and kind."),
    scaleTargetGVKR: z.record(z.string(), z.string()).describe('Its group, version, kind and resource.').optional(),
    originalReplicaCount: z.int().describe('The count that the target had when it was first seen.').optional(),
    pausedReplicaCount: z.int().describe('The count that it is pinned to.').optional(),
    health: z.record(z.string(), health).describe("Each trigger's health.").optional(),
    hpaName: optionalText("KEDA's HPA, until Tideline takes over."),
  })
  .describe('The state of the object. The annotation tideline.dev/state holds more.');

export type ScaledObjectSpec = z.infer<typeof spec>;
export type ScaledObjectStatus = z.infer<typeof status>;

export const scaledObjectKind: KindDefinition<ScaledObjectSpec, ScaledObjectStatus> = {
  ...SCALED_OBJECTS,
  description: 'Scales a workload on triggers. Tideline serves it as an Autoscaler.',
  spec,
  status,
  columns: [
    { name: 'ScaleTargetKind', type: 'string', jsonPath: '.status.scaleTargetKind' },
    { name: 'ScaleTargetName', type: 'string', jsonPath: '.spec.scaleTargetRef.name' },
    ...scalingColumns(['Ready', 'Active', 'Fallback', 'Paused']),
  ],
};
