export { decideNodes } from './decide-nodes.ts';
export { accepts, meetsRequirement, untolerated } from './fit.ts';
export { MAX_CLASH_NAMES, MAX_RESOURCES } from './question.ts';
export { nodeKind, type NodeInput, type NodeTypes } from './kind.ts';
export { sharePods, type PoolOffer, type Share } from './sharing.ts';
