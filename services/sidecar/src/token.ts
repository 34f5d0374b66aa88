import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, readFile, rename, writeFile } from 'node:fs/promises';

/** The init step. It may run again in the same pod, and then keeps the token that the containers have read. */
export async function writeToken(path: string): Promise<void> {
  if (existsSync(path)) return;
  await writeFile(`${path}.new`, randomBytes(32).toString('base64url'));
  // Main may run as any user. The volume is mounted in no other container.
  await chmod(`${path}.new`, 0o444);
  await rename(`${path}.new`, path);
}

export async function readToken(path: string): Promise<string> {
  const token = existsSync(path) ? (await readFile(path, 'utf8')).trim() : '';
  if (!token) throw new Error(`there is no token in ${path}; run "tideline sidecar init" first`);
  return token;
}

export function presentsToken(authorization: string | undefined, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const presented = /^bearer +(.+)$/i.exec(authorization ?? '')?.[1];
  return presented !== undefined && timingSafeEqual(digest(presented), digest(token));
}
