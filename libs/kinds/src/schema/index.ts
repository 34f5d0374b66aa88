export { duration, formatDuration, parseDuration } from './duration.ts';
export { count, embedded, MAX_COUNT, objectName, text, timestamp } from './fields.ts';
export { API_VERSION, GROUP } from './kind.ts';
export type { KindDefinition, PolicyMetadata, PolicyObject, PrinterColumn, TemplateMetadata } from './kind.ts';
export { atMostOneOf, exactlyOneOf, withRules, type Rule } from './rules.ts';
export { secretRef, tlsSchema, type Resolved, type SecretRef, type TlsSettings } from './secret-ref.ts';
export { claimField, policyStatusFields, type Claim, type Condition, type PolicyStatus } from './status.ts';
export { crdOf, structuralSchemaOf, type StructuralSchema } from './crd.ts';
export { shardKeyOf, workloadKey } from './shard-key.ts';
