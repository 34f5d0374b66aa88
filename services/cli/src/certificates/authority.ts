import 'reflect-metadata';
import { KeyObject, randomBytes, X509Certificate, type webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import type { KeyPair } from './key-pair.ts';

export interface Term {
  nowMs: number;
  validForMs: number;
}

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** A certificate starts this early, for nodes whose clocks are behind. */
const CLOCK_SKEW_MS = 5 * 60_000;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> => crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);

function validity({ nowMs, validForMs }: Term): { notBefore: Date; notAfter: Date } {
  // A short-lived certificate must not be born due for renewal.
  const earlyMs = Math.min(CLOCK_SKEW_MS, validForMs / 10);
  return { notBefore: new Date(nowMs - earlyMs), notAfter: new Date(nowMs + validForMs) };
}

export async function createAuthority(term: Term): Promise<KeyPair> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // Two CAs stand side by side during a renewal, and are looked up by name.
    name: `CN=Tideline CA ${randomBytes(4).toString('hex')}`,
    ...validity(term),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return pairOf(certificate, keys);
}

/** A certificate for both ends of a connection. It does not outlast its CA. */
export async function issue(authority: KeyPair, names: string[], term: Term): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.certificate.toString());
  const keys = await newKeys();
  const validForMs = Math.min(term.validForMs, issuer.notAfter.getTime() - term.nowMs);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [{ CN: names.slice(0, 1) }],
    issuer: issuer.subjectName,
    ...validity({ ...term, validForMs }),
    publicKey: keys.publicKey,
    signingKey: authority.key.toCryptoKey(ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: 'dns', value }))),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  });
  return pairOf(certificate, keys);
}

function pairOf(certificate: x509.X509Certificate, keys: webcrypto.CryptoKeyPair): KeyPair {
  return { certificate: new X509Certificate(certificate.toString('pem')), key: KeyObject.from(keys.privateKey) };
}
