import { InvalidField, type Plain } from '@tideline/contracts';
import type { Failure } from '@tideline/contracts/evaluation';
import { errorMessage } from '@tideline/telemetry';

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

export function fromWireStatus({ code, details }: WireStatus): RpcError {
  return new RpcError(CODES[code - 1] ?? 'Unknown', details.replace(/\.? Resolution note: *$/, ''));
}

/** The failure of one item of a batch. */
export function failureOf(error: unknown): Plain<Failure> {
  if (error instanceof RpcError) return { code: error.code, message: error.message };
  return { code: error instanceof InvalidField ? 'InvalidArgument' : 'Internal', message: errorMessage(error) };
}
