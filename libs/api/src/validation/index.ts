export { fieldText, type Finding } from './finding.ts';
export { KINDS, validateManifest, type Verdict } from './validate-manifest.ts';
