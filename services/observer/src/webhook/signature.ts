import { createHmac, timingSafeEqual } from 'node:crypto';

/** The digest in an X-Hub-Signature-256 header. The older SHA-1 header is never accepted. */
export function digestOf(header: string | string[] | undefined): Buffer | undefined {
  const hex = /^sha256=([0-9a-f]{64})$/i.exec(String(header))?.[1];
  return hex === undefined ? undefined : Buffer.from(hex, 'hex');
}

export function isSignedBy(secret: string, body: Buffer, digest: Buffer): boolean {
  // A Secret made from a file often ends in a line break, which GitHub's form cannot hold.
  const key = secret.replace(/\r?\n$/, '');
  return key !== '' && timingSafeEqual(createHmac('sha256', key).update(body).digest(), digest);
}
