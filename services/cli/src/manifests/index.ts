export { parseManifests, type Manifest, type ParsedManifests } from './parse-manifests.ts';
export { inputName, readInput } from './read-input.ts';
export { readManifests } from './read-manifests.ts';
