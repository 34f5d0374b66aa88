export { decideNodes } from './decide-nodes.ts';
export { meetsRequirement } from './fit.ts';
export { NODE_DEFAULTS } from './settings.ts';
