export { proposeForMaxWait } from './propose.ts';
export { forecastLoad, type ExpectedLoad, type ForecastMemory } from './cycle-forecast.ts';
export { TRUST_TO_WAKE } from './quiet.ts';
export { checkMaxWaitRule } from './rule.ts';
export type { MaxWaitMemory, MaxWaitProposal } from './propose.ts';
