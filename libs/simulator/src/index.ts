export { createHpaSync, HPA_SYNC_SECONDS } from './model/hpa.ts';
