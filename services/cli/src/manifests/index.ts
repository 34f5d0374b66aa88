export { parseManifests, type Manifest } from './parse-manifests.ts';
export { inputName, readInput, readManifests } from './read-manifests.ts';
