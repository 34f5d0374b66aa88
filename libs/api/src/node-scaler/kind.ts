import * as z from 'zod';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { deciderField } from '../autoscaler/index.ts';
import {
  claimField,
  duration,
  formatDuration,
  objectName,
  labelRequirement,
  policyStatusFields,
  READY_COLUMN,
  REASON_COLUMN,
  quantity,
  text,
  timestamp,
  withRules,
  type KindDefinition,
  type PolicyObject,
} from '../schema/index.ts';
import { NODE_SCALERS } from '../registry/index.ts';
import { consolidation, consolidationStatus } from './consolidation.ts';
import { provider } from './provider.ts';

const MAX_NODES = 5000;

const nodeCount = (description: string): z.ZodInt => z.int().min(0).max(MAX_NODES).describe(description);
const labels = (description: string): z.ZodRecord<z.ZodString, z.ZodString> =>
  z.record(z.string(), z.string().max(63)).describe(description);

const resources = (description: string): z.ZodRecord<z.ZodString, typeof quantity> =>
  z.record(z.string(), quantity).meta({ maxProperties: 64 }).describe(description);

const taint = z.strictObject({
  key: text("The taint's key.", 316),
  value: z.string().max(63).describe('Its value.').optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).describe('Its effect.'),
});

const node = z
  .strictObject({
    labels: labels("The labels that pods' node selectors and required affinity are matched against.").optional(),
    taints: z.array(taint).max(32).describe('Pods that do not tolerate these do not count.').optional(),
    allocatable: resources(
      'What one node offers to pods, such as cpu, memory and nvidia.com/gpu. Turns on packing by requests.',
    ).optional(),
  })
  .describe('What a new node looks like, over what the provider says. It does not change the nodes.');

const headroom = z
  .strictObject({
    pods: z.int().min(1).max(100_000).describe('How many pods there is always room for.'),
    requests: resources('What each of them would request.').optional(),
  })
  .describe('Room that is kept free for a burst, even with no demand.');

const selector = withRules(
  z.strictObject({
    matchLabels: labels('Labels that must all be present.').optional(),
    matchExpressions: z.array(labelRequirement).max(16).describe('Requirements that must all hold.').optional(),
  }),
  {
    rule: '(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)',
    message: 'an empty selector would exclude every pod: set matchLabels or matchExpressions',
  },
);

const exclude = z
  .strictObject({
    namespaces: z.array(objectName('A namespace.')).max(256).describe('Nothing in these counts.').optional(),
    selectors: z
      .array(selector)
      .max(16)
      .describe('An object that matches any of these does not count, nor does what it owns.')
      .optional(),
  })
  .describe('What does not count as demand, in addition to add-ons. Such pods are evicted from a node that goes.');

const customResource = z.strictObject({
  apiVersion: text('Such as example.com/v1.', 317).regex(/^[a-z0-9][-a-z0-9.]*\/[a-z0-9]+$/, 'write group/version'),
  kind: text('Such as Database.', 63),
});

const spec = withRules(
  z
    .strictObject({
      provider,
      minNodes: nodeCount('The fewest nodes. Default 0.').optional(),
      maxNodes: nodeCount(`The most nodes. Default ${String(DEFAULTS.nodes.maxNodes)}.`).optional(),
      podsPerNode: z
        .int()
        .min(1)
        .max(10_000)
        .describe(
          `One node is wanted for this many pods. Default ${String(DEFAULTS.nodes.podsPerNode)}, or ${String(DEFAULTS.consolidation.podsPerNode)} with consolidation.`,
        )
        .optional(),
      hold: duration(
        `How long a node, or the whole pool, is idle before it goes. Default ${formatDuration(DEFAULTS.nodes.holdMs)}; 0s is none.`,
      ).optional(),
      joinTimeout: duration(
        `How long a node may take to become Ready before it is replaced. Default ${formatDuration(DEFAULTS.nodes.joinTimeoutMs)}.`,
      ).optional(),
      backoff: z
        .strictObject({
          initial: duration(
            `The wait after the first failure, which then doubles. Default ${formatDuration(DEFAULTS.nodes.firstBackoffMs)}.`,
          ).optional(),
          max: duration(`The longest wait. Default ${formatDuration(DEFAULTS.nodes.maxBackoffMs)}.`).optional(),
        })
        .describe('How long to wait after the provider refuses, or a node fails to join.')
        .optional(),
      node: node.optional(),
      priority: z
        .int()
        .min(-1000)
        .max(1000)
        .describe('Of the pools that could hold a pod, the highest gets it. Default 0.')
        .optional(),
      price: z
        .number()
        .min(0)
        .max(1e9)
        .describe('What one node costs, in the same unit for every pool. Among equal priorities the cheapest grows.')
        .optional(),
      headroom: headroom.optional(),
      consolidation: consolidation.optional(),
      exclude: exclude.optional(),
      customResources: z
        .array(customResource)
        .max(32)
        .describe('Kinds whose objects each count as one pod until an operator has reconciled them.')
        .optional(),
      pause: z.strictObject({}).describe('An empty object leaves the pool as it is.').optional(),
      decider: deciderField,
    })
    .describe('The pool, and how it is sized.'),
  {
    rule: `!has(self.minNodes) || self.minNodes <= (has(self.maxNodes) ? self.maxNodes : ${String(DEFAULTS.nodes.maxNodes)})`,
    message: `minNodes is above maxNodes, which defaults to ${String(DEFAULTS.nodes.maxNodes)}: lower minNodes or raise maxNodes`,
    fieldPath: '.minNodes',
  },
  {
    rule: "!has(self.joinTimeout) || duration(self.joinTimeout) >= duration('1s')",
    message: 'no node could join in time: set joinTimeout to 1s or more',
    fieldPath: '.joinTimeout',
  },
  ...['initial', 'max'].map((field) => ({
    rule: `!has(self.backoff) || !has(self.backoff.${field}) || duration(self.backoff.${field}) >= duration('100ms')`,
    message: `set backoff.${field} to 100ms or more`,
    fieldPath: '.backoff',
  })),
);

const unfit = z.strictObject({
  pods: z.array(z.string()).describe('A few of them, or the workload that is to create them.'),
  count: z.int().describe('How many there are.'),
  reason: z.string().describe('Why no node would make them run.'),
});

const status = z
  .strictObject({
    ...policyStatusFields,
    claim: claimField,
    action: z.enum(['None', 'Provision', 'Release', 'Teardown']).describe('What is under way.').optional(),
    message: z.string().describe('The last decision in words.').optional(),
    nodes: z.int().describe('The size that the provider is set to.').optional(),
    readyNodes: z.int().describe("The pool's nodes that are Ready.").optional(),
    targetNodes: z.int().describe('The size that the pool should have.').optional(),
    wantedNodes: z.int().describe('That size before minNodes and maxNodes.').optional(),
    demand: z.int().describe('Pods, present or to come, and unreconciled custom resources.').optional(),
    backoffUntil: timestamp('No nodes are asked for before this time.').optional(),
    unfit: z
      .array(unfit)
      .max(10)
      .describe('Pods that hold no node, because none could hold them or they do not come to run.')
      .optional(),
    consolidation: consolidationStatus.optional(),
  })
  .describe('What was last decided, and why.');

export type NodeScalerSpec = z.infer<typeof spec>;
export type NodeScalerStatus = z.infer<typeof status>;
export type NodeScaler = PolicyObject<NodeScalerSpec, NodeScalerStatus>;

export const nodeScalerKind: KindDefinition<NodeScalerSpec, NodeScalerStatus> = {
  ...NODE_SCALERS,
  description: 'Sizes a pool of nodes to the work that wants it, from zero and back to zero.',
  spec,
  status,
  columns: [
    { name: 'Demand', type: 'integer', jsonPath: '.status.demand' },
    { name: 'Nodes', type: 'integer', jsonPath: '.status.nodes' },
    { name: 'Target', type: 'integer', jsonPath: '.status.targetNodes' },
    { name: 'Wanted', type: 'integer', jsonPath: '.status.wantedNodes' },
    { name: 'Action', type: 'string', jsonPath: '.status.action' },
    READY_COLUMN,
    REASON_COLUMN,
    { name: 'Message', type: 'string', jsonPath: '.status.message', priority: 1 },
  ],
};
