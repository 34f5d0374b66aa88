export { toolPrefix } from './conda.js';
export { lacksTool, toolPath } from './programs.js';
