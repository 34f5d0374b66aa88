import { secret } from './test-hub.ts';

/** TLS settings for a hub whose Secret holds the `pem` of the test certificates. */
export const trusting = { caSecretRef: secret('ca') };
export const withClientCertificate = { ...trusting, certSecretRef: secret('cert'), keySecretRef: secret('key') };
