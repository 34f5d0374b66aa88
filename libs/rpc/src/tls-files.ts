import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';

/** Paths of PEM files. They may be replaced while the process runs, and `caFile` may hold several CAs. */
export interface TlsFiles {
  certFile: string;
  keyFile: string;
  caFile: string;
}

export interface Pem {
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
}

/** Throws unless the files belong together, which they may not in the middle of a renewal. */
export function readTlsFiles({ caFile, certFile, keyFile }: Partial<TlsFiles>, known?: Pem): Pem {
  try {
    const read = (path?: string): string | undefined => (path ? readFileSync(path, 'utf8') : undefined);
    const pem = { ca: read(caFile), cert: read(certFile), key: read(keyFile) };
    if (known && known.ca === pem.ca && known.cert === pem.cert && known.key === pem.key) return known;
    if (Object.values(pem).includes('')) throw new Error('one of them is empty');
    // Node accepts any text as a CA, and then trusts nobody.
    if (pem.ca) new X509Certificate(pem.ca);
    createSecureContext(pem);
    return pem;
  } catch (cause) {
    const paths = [certFile, keyFile, caFile].filter(Boolean).join(', ');
    throw new Error(`cannot use the TLS files ${paths}`, { cause });
  }
}
