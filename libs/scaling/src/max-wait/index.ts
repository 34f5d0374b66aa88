export { proposeForMaxWait } from './propose.ts';
export { checkMaxWaitRule } from './rule.ts';
export type { MaxWaitMemory, MaxWaitObservation, MaxWaitProposal } from './propose.ts';
