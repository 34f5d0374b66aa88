export { writeArchive } from './archive.js';
export { settings } from './settings.js';
