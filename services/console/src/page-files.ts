import { readdir, readFile } from 'node:fs/promises';
import { stripTypeScriptTypes } from 'node:module';
import { extname } from 'node:path';
import { bodyOf, type Body } from './body.ts';

const FOLDER = new URL('../page/', import.meta.url);
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.js': 'text/javascript',
  '.ts': 'text/javascript',
};

/** The page's files by URL path. Modules keep their `.ts` names, by which they import each other. */
export async function loadPageFiles(): Promise<Map<string, Body>> {
  const files = new Map<string, Body>();
  for (const name of await readdir(FOLDER)) {
    const type = TYPES[extname(name)];
    if (!type) continue;
    const text = await readFile(new URL(name, FOLDER), 'utf8');
    const path = name === 'index.html' ? '/' : `/${name.replace(/\.js$/, '.ts')}`;
    // The bundle has JavaScript already.
    files.set(path, await bodyOf(type, name.endsWith('.ts') ? stripTypeScriptTypes(text) : text));
  }
  return files;
}
