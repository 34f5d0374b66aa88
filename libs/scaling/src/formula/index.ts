export type { Formula } from './engine.ts';
export { formulaCompiler, prepare } from './loader.ts';
