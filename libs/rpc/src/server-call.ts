import { Metadata, type ServerUnaryCall } from '@grpc/grpc-js';
import type { Call } from './service.ts';

type WireCall = Pick<ServerUnaryCall<Buffer, Buffer>, 'metadata' | 'cancelled' | 'getAuthContext' | 'sendMetadata'> & {
  once(event: 'cancelled', listener: () => void): unknown;
};

/** Most calls use neither their signal nor their peer, so both are made on demand. */
export function describeCall(wire: WireCall, method: string, givenSignal?: AbortSignal): Call {
  let signal = givenSignal;
  let peer: Call['peer'];
  return {
    method,
    metadata: (name) => wire.metadata.get(name)[0]?.toString(),
    accept: () => {
      wire.sendMetadata(new Metadata());
    },
    get signal() {
      return (signal ??= abortedOnCancel(wire).signal);
    },
    get peer() {
      return (peer ??= peerOf(wire));
    },
  };
}

export function abortedOnCancel(wire: WireCall): AbortController {
  const controller = new AbortController();
  if (wire.cancelled) controller.abort();
  wire.once('cancelled', () => {
    controller.abort();
  });
  return controller;
}

// Reading a certificate takes longer than most calls do, and a connection keeps the one that it began with.
const peers = new WeakMap<object, Call['peer']>();

function peerOf(wire: WireCall): Call['peer'] {
  // grpc-js has no public way to tell connections apart. Without this one, each call reads the certificate.
  const connection = (wire as { call?: { stream?: { session?: object } } }).call?.stream?.session;
  if (!connection) return readPeer(wire);
  if (!peers.has(connection)) peers.set(connection, readPeer(wire));
  return peers.get(connection);
}

function readPeer(wire: WireCall): Call['peer'] {
  // grpc-js withholds a certificate that failed verification.
  const certificate = wire.getAuthContext().sslPeerCertificate;
  if (!certificate) return undefined;
  // Node escapes a comma inside a name, so one name cannot pose as two.
  const entries = certificate.subjectaltname?.split(', ') ?? [];
  return { names: entries.flatMap((entry) => /^(?:DNS|URI):(.+)$/.exec(entry)?.[1] ?? []) };
}
