export { fingerprintOf } from './fingerprint.ts';
export { hasSource, signalTiming, toSignalPolicy } from './policy.ts';
export { commonSignalFields, commonSignalRules, signalList, signalName, signalSchema } from './schema.ts';
export { signalStatusField, type Signal } from './schema.ts';
export { readWarnings, signalWarnings, type SignalWarning, type WarnedPolicy } from './warnings.ts';
export { identityNeeds, type IdentityNeed } from './cloud-identity.ts';
