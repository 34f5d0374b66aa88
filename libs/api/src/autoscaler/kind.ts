import * as z from 'zod';
import {
  DEFAULT_TARGET_API_VERSION,
  exactlyOneOf,
  objectName,
  policyStatusFields,
  conditionColumn,
  READY_COLUMN,
  REASON_COLUMN,
  text,
  timestamp,
  withRules,
  type KindDefinition,
  type PolicyObject,
} from '../schema/index.ts';
import { signalStatusField } from '../signal/index.ts';
import { githubWebhookSchema } from '../webhook/index.ts';
import { AUTOSCALERS } from '../registry/index.ts';
import { replicaPolicyFields, replicaPolicyRules } from './policy-fields.ts';

const targetRef = z
  .strictObject({
    apiVersion: text(`Default ${DEFAULT_TARGET_API_VERSION}.`)
      .regex(/^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9]+$/, 'write group/version, such as apps/v1')
      .optional(),
    kind: text('Any kind that has the scale subresource.', 63).regex(
      /^[A-Za-z][-A-Za-z0-9]*$/,
      'write a kind, such as Deployment',
    ),
    name: objectName("Its name, in the Autoscaler's namespace."),
  })
  .describe('The workload to scale.');

const externalTarget = z
  .strictObject({
    name: objectName('A target service that the operator registered.'),
    id: text('Which of the things behind that service to scale.').optional(),
  })
  .describe('Something outside the cluster to scale, in place of targetRef.');

const spec = withRules(
  z
    .strictObject({
      targetRef: targetRef.optional(),
      externalTarget: externalTarget.optional(),
      ...replicaPolicyFields,
      restoreOnDelete: z.boolean().describe('On deletion, give the target back its original count.').optional(),
      githubWebhook: githubWebhookSchema.optional(),
    })
    .describe('What to scale, and how.'),
  exactlyOneOf(['targetRef', 'externalTarget']),
  ...replicaPolicyRules,
);

/** What a replica decision adds to a status, for any kind that embeds a replica policy. */
const replicaStatusFields = {
  desiredReplicas: z.int().describe('The count that was last decided, also under dryRun.').optional(),
  lastActiveTime: timestamp('When activity last started or ended.').optional(),
  lastScaleTime: timestamp('When the count last changed.').optional(),
  lastScaleUpTime: timestamp('When the count last rose.').optional(),
  signals: signalStatusField,
};

const status = z
  .strictObject({
    ...policyStatusFields,
    target: z.string().describe('The target, as Kind/name.').optional(),
    currentReplicas: z.int().describe('The count that the target is set to.').optional(),
    originalReplicas: z.int().describe('The count that the target had when it was first seen.').optional(),
    ...replicaStatusFields,
  })
  .describe('What was last decided, and why.');

export type AutoscalerSpec = z.infer<typeof spec>;
export type AutoscalerStatus = z.infer<typeof status>;
export type Autoscaler = PolicyObject<AutoscalerSpec, AutoscalerStatus>;

export const autoscalerKind: KindDefinition<AutoscalerSpec, AutoscalerStatus> = {
  ...AUTOSCALERS,
  description: 'Keeps the replicas of anything that has the scale subresource level with demand.',
  spec,
  status,
  columns: [
    { name: 'Target', type: 'string', jsonPath: '.status.target' },
    { name: 'Min', type: 'integer', jsonPath: '.spec.minReplicas' },
    { name: 'Max', type: 'integer', jsonPath: '.spec.maxReplicas' },
    { name: 'Current', type: 'integer', jsonPath: '.status.currentReplicas' },
    { name: 'Desired', type: 'integer', jsonPath: '.status.desiredReplicas' },
    READY_COLUMN,
    { ...conditionColumn('Active'), priority: 1 },
    REASON_COLUMN,
  ],
};
