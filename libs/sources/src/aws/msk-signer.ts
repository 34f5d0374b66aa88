import type { TlsSettings } from '@tideline/api/schema';
import type { AwsAccess } from '@tideline/api/sources';
import { formatEndpoint, type Endpoint } from '@tideline/connections';
import aws4 from 'aws4';
import { checkDestination, type SignInContext } from '../cloud/identity.ts';
import { httpUrlOf } from '../http-client/url.ts';
import { leaseAwsKeys } from './aws-credentials.ts';
import { amzDateOf, type Signer } from './protocol.ts';

export interface MskSigner {
  /** Checks the broker, which another may have named, and signs in. The result makes tokens for that broker. */
  forBroker(broker: Endpoint, tls: TlsSettings | undefined): Promise<() => Promise<string>>;
  close(): void;
}

const LIFETIME_SECONDS = 900;

/** What MSK takes for OAUTHBEARER: a presigned URL, which nobody requests. */
function mskTokenOf({ keys, region, nowMs }: Omit<Signer, 'signingName'>): string {
  const host = `kafka.${region}.amazonaws.com`;
  const query = new URLSearchParams({
    Action: 'kafka-cluster:Connect',
    'X-Amz-Date': amzDateOf(nowMs),
    'X-Amz-Expires': String(LIFETIME_SECONDS),
  });
  const request = { host, path: `/?${query.toString()}`, service: 'kafka-cluster', region, signQuery: true };
  return Buffer.from(`https://${host}${aws4.sign(request, keys).path ?? ''}&User-Agent=tideline`).toString('base64url');
}

export function openMskSigner(access: AwsAccess, context: SignInContext): MskSigner {
  const lease = leaseAwsKeys(access, context);
  const token = async (): Promise<string> =>
    mskTokenOf({ keys: await lease.value.get(), region: access.region, nowMs: context.clock.now() });
  return {
    async forBroker(broker, tls) {
      const url = httpUrlOf(`${tls ? 'https' : 'http'}://${formatEndpoint(broker)}`);
      if (!access.credentials) checkDestination('MSK', { url, tls }, context);
      await lease.value.get();
      return token;
    },
    close() {
      lease.release();
    },
  };
}
