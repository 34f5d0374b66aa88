import { InvalidField, type Plain } from '@tideline/contracts';
import type { Failure } from '@tideline/contracts/evaluation';
import { errorMessage, inPlainWords } from '@tideline/telemetry';

// In the order of their numbers on the wire, from 1.
const CODES = [
  'Canceled',
  'Unknown',
  'InvalidArgument',
  'DeadlineExceeded',
  'NotFound',
  'AlreadyExists',
  'PermissionDenied',
  'ResourceExhausted',
  'FailedPrecondition',
  'Aborted',
  'OutOfRange',
  'Unimplemented',
  'Internal',
  'Unavailable',
  'DataLoss',
  'Unauthenticated',
] as const;

export type RpcCode = (typeof CODES)[number];

/** A failed call. Handlers throw it to choose the status, and clients reject with it. */
export class RpcError extends Error {
  readonly code: RpcCode;

  constructor(code: RpcCode, message: string) {
    super(message);
    this.name = 'RpcError';
    this.code = code;
  }
}

export interface WireStatus {
  code: number;
  details: string;
}

// The message travels in a header, and peers drop the connection when headers are large.
const MAX_DETAILS_LENGTH = 800;

export function toWireStatus(error: RpcError): WireStatus {
  return { code: CODES.indexOf(error.code) + 1, details: error.message.slice(0, MAX_DETAILS_LENGTH).toWellFormed() };
}

const IF_SLOW = 'check its log, and whether it is short of processor time';
export const NO_ANSWER_IN_TIME = `the server gave no answer in time; ${IF_SLOW}`;

/** grpc-js words its own failures in terms of its balancer and timers. */
function wordsOf(details: string): string {
  const [, seconds, trail = ''] = /^Deadline exceeded after ([\d.]+)s(.*)/.exec(details) ?? [];
  if (seconds !== undefined) {
    const who = /remote_addr=([^,]+)/.exec(trail)?.[1];
    const waited = `within ${String(Number(Number(seconds).toPrecision(2)))} s`;
    return who
      ? `${who} gave no answer ${waited}; ${IF_SLOW}`
      : `no connection was made ${waited}; check the address, and any network policy or firewall between`;
  }
  // The server has the same deadline, and may be the first to say so.
  if (details === 'Deadline exceeded') return NO_ANSWER_IN_TIME;
  const cause = details.replace(
    /^.*No connection established\. Last error: (Error: )?|\.? Resolution note:.*$| \(\d{4}-[^)]*\)/g,
    '',
  );
  return inPlainWords(cause);
}

export function fromWireStatus({ code, details }: WireStatus): RpcError {
  return new RpcError(CODES[code - 1] ?? 'Unknown', wordsOf(details));
}

/** Whether the server's host said that nothing listens on the port. The system's code comes only as text. */
export function isRefusal(error: unknown): boolean {
  return error instanceof RpcError && error.code === 'Unavailable' && error.message.includes('ECONNREFUSED');
}

/** The failure of one item of a batch. */
export function failureOf(error: unknown): Plain<Failure> {
  if (error instanceof RpcError) return { code: error.code, message: error.message };
  return { code: error instanceof InvalidField ? 'InvalidArgument' : 'Internal', message: errorMessage(error) };
}
