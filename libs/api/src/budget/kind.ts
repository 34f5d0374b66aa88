import * as z from 'zod';
import { MAX_LEDGER_ENTRIES, MAX_LISTED_MEMBERS } from '@tideline/scaling/budget';
import { BUDGETS, CLUSTER_BUDGETS } from '../registry/index.ts';
import {
  duration,
  policyStatusFields,
  READY_COLUMN,
  REASON_COLUMN,
  quantity,
  timestamp,
  type KindDefinition,
  type PolicyObject,
  type PrinterColumn,
} from '../schema/index.ts';

const MAX_ENTRIES = 1000;
const MAX_RESOURCES = 8;

const amounts = (description: string): z.ZodRecord<z.ZodString, typeof quantity> =>
  z.record(z.string(), quantity).meta({ description, maxProperties: MAX_RESOURCES });

const requirement = z.strictObject({
  key: z.string().min(1).max(316).describe("The label's key."),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label relates to the values.'),
  values: z.array(z.string().max(63)).max(64).describe('For In and NotIn.').optional(),
});

const selector = z.strictObject({
  matchLabels: z
    .record(z.string(), z.string().max(63))
    .meta({ description: 'Labels that must have these values.', maxProperties: 16 })
    .optional(),
  matchExpressions: z.array(requirement).max(16).describe('Requirements that must all be met.').optional(),
});

const member = z.strictObject({
  selector: selector
    .describe("Selects policies by their labels, and a Worker's by the Worker's. Default all.")
    .optional(),
  priority: z
    .int()
    .min(-1_000_000)
    .max(1_000_000)
    .describe('A higher one is served in full first. Default 0.')
    .optional(),
  weight: z.int().min(1).max(10_000).describe('Its part among entries of the same priority. Default 1.').optional(),
  guaranteed: amounts('What its policies together get before any priority, if they want it.').optional(),
});

const clusterMember = member.extend({
  namespaceSelector: selector.describe("Selects the policies' namespaces by their labels. Default all.").optional(),
});

const limits = z.record(z.string(), quantity).meta({
  description: 'The most that all members have together: of replicas, or of any resource that pods request.',
  minProperties: 1,
  maxProperties: MAX_RESOURCES,
});
const MEMBERS =
  'A policy belongs to the first entry that selects it. The policies of one entry share its part equally.';
const reclaimDelay = duration('How long a borrower keeps what is wanted back. Default 0s.').optional();

const specOf = <Member extends z.ZodType>(
  entry: Member,
): z.ZodObject<
  { limits: typeof limits; members: z.ZodArray<Member>; reclaimDelay: typeof reclaimDelay },
  z.core.$strict
> =>
  z
    .strictObject({ limits, members: z.array(entry).min(1).max(MAX_ENTRIES).describe(MEMBERS), reclaimDelay })
    .describe('What is shared, and among whom.');

const policyName = {
  kind: z.string().describe("The policy's kind."),
  namespace: z.string().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
};
const wanted = z.int().describe('The count that it would have without the budget.');
const numbers = (description: string): z.ZodRecord<z.ZodString, z.ZodNumber> =>
  z.record(z.string(), z.number()).describe(description);

const ledgerEntry = z.strictObject({
  ...policyName,
  uid: z.string().describe('Its uid.'),
  sequence: z.int().describe('Counts the changes to this entry.'),
  wanted,
  minimum: z.int().describe('The part of that which no budget can deny it.'),
  count: z.int().describe('The count that it has, or may be about to have.'),
  size: numbers('What one more would request, in cores, bytes or units.'),
  used: numbers('What it holds, with pods that have yet to come or to go.'),
  pods: z.string().describe('The label selector of its pods.').optional(),
  left: z.boolean().describe('It is no longer a member.').optional(),
  growth: z
    .strictObject({
      sequence: z.int().describe('Which change it was.'),
      count: z.int().describe('The count that it was for.'),
      time: timestamp('When it was made.'),
    })
    .describe('The last change that went ahead of a write.')
    .optional(),
});

const memberStatus = z.strictObject({
  ...policyName,
  entry: z.int().describe('The index in spec.members of the entry that selects it.').optional(),
  wanted,
  share: z.int().describe('The count that the budget gives it.'),
  current: z.int().describe('The count that it has.'),
  reason: z.string().describe('A CamelCase cause of its share.'),
  message: z.string().describe('The cause in words.'),
});

const status = z
  .strictObject({
    ...policyStatusFields,
    target: z.string().describe('What it governs, in words.').optional(),
    policies: z.int().describe('How many policies it has.').optional(),
    currentReplicas: z.int().describe('Their replicas and unfinished Jobs.').optional(),
    desiredReplicas: z.int().describe('The sum of their shares.').optional(),
    limits: z.string().describe('The limits, as text.').optional(),
    used: z.string().describe('What is held of each.').optional(),
    wanted: z.string().describe('What is wanted of each.').optional(),
    shares: z.string().describe('The first members, each with its share and what it wants.').optional(),
    members: z
      .array(memberStatus)
      .max(MAX_LISTED_MEMBERS)
      .describe('Its policies, beginning with those that get less than they want.')
      .optional(),
    claim: z
      .strictObject({ entries: z.array(ledgerEntry).max(MAX_LEDGER_ENTRIES).describe('One for each policy.') })
      .describe('The ledger, in which growth is recorded before it happens. Not for other readers.')
      .optional(),
  })
  .describe('Who wants what, who has what, and why.');

const clusterSpec = specOf(clusterMember);

/** Also that of a Budget, whose members select no namespaces. */
export type BudgetSpec = z.infer<typeof clusterSpec>;
export type BudgetStatus = z.infer<typeof status>;
export type Budget = PolicyObject<BudgetSpec, BudgetStatus>;

const columns: PrinterColumn[] = [
  { name: 'Limits', type: 'string', jsonPath: '.status.limits' },
  { name: 'Used', type: 'string', jsonPath: '.status.used' },
  { name: 'Wanted', type: 'string', jsonPath: '.status.wanted' },
  { name: 'Policies', type: 'integer', jsonPath: '.status.policies', priority: 1 },
  { name: 'Shares', type: 'string', jsonPath: '.status.shares' },
  READY_COLUMN,
  REASON_COLUMN,
];

export const budgetKind: KindDefinition<BudgetSpec, BudgetStatus> = {
  ...BUDGETS,
  description: 'Shares a limit among the policies of its namespace.',
  spec: specOf(member),
  status,
  columns,
};

export const clusterBudgetKind: KindDefinition<BudgetSpec, BudgetStatus> = {
  ...CLUSTER_BUDGETS,
  description: 'Shares a limit among the policies of several namespaces.',
  spec: clusterSpec,
  status,
  columns,
};
