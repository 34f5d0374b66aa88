export { decideNodes } from './decide-nodes.ts';
export { meetsRequirement } from './fit.ts';
export { MAX_CLASH_NAMES, NODE_DEFAULTS } from './settings.ts';
