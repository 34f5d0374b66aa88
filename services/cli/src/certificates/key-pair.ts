import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';

export interface KeyPair {
  certificate: X509Certificate;
  key: KeyObject;
}

export type Files = Record<string, string>;

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Leaves out what is damaged or has expired. */
export function certificatesIn(pem: string | undefined, nowMs: number): X509Certificate[] {
  return (pem?.match(PEM_CERTIFICATE) ?? []).flatMap((text) => {
    try {
      const certificate = new X509Certificate(text);
      return certificate.validToDate.getTime() > nowMs ? certificate : [];
    } catch {
      return [];
    }
  });
}

/** Undefined unless the files hold a certificate that has not expired, and its key. */
export function keyPairIn(files: Files, nowMs: number): KeyPair | undefined {
  const [certificate] = certificatesIn(files['tls.crt'], nowMs);
  try {
    const key = createPrivateKey(files['tls.key'] ?? '');
    return certificate?.checkPrivateKey(key) ? { certificate, key } : undefined;
  } catch {
    return undefined;
  }
}

export function filesOf({ certificate, key }: KeyPair): Files {
  return { 'tls.crt': certificate.toString(), 'tls.key': key.export({ type: 'pkcs8', format: 'pem' }).toString() };
}

/** True in the last third of its life. */
export function isDue({ certificate: { validFromDate, validToDate } }: KeyPair, nowMs: number): boolean {
  return validToDate.getTime() - nowMs < (validToDate.getTime() - validFromDate.getTime()) / 3;
}
