export { lineLocator, readYamlDocuments } from './documents.ts';
export { expandedSize } from './expansion.ts';
