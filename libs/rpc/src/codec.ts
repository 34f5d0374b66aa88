import {
  fromBinary,
  toBinary,
  type DescMessage,
  type DescMethod,
  type MessageInitShape,
  type MessageShape,
} from '@bufbuild/protobuf';
import type { Plain } from '@tideline/contracts';
import { errorMessage } from '@tideline/telemetry';
import { RpcError, type RpcCode } from './rpc-error.ts';
import { toMessage } from './to-message.ts';

export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

/** A message to send: any fields may be left out. */
export type Outgoing<Schema extends DescMessage> = MessageInitShape<Schema> | Plain<MessageShape<Schema>>;
export type Incoming<Schema extends DescMessage> = Plain<MessageShape<Schema>>;

function cannotEncode(schema: DescMessage, error: unknown, code: RpcCode): RpcError {
  return new RpcError(code, `cannot encode ${schema.name}: ${errorMessage(error)}`);
}

export function encode(schema: DescMessage, value: unknown, codeOnFailure: RpcCode): Buffer {
  try {
    const bytes = toBinary(schema, toMessage(schema, value));
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  } catch (error) {
    throw cannotEncode(schema, error, codeOnFailure);
  }
}

/** The message as a server would decode it, for a call that stays in the process. */
export function copy(schema: DescMessage, value: unknown, codeOnFailure: RpcCode): unknown {
  try {
    return toMessage(schema, value);
  } catch (error) {
    throw cannotEncode(schema, error, codeOnFailure);
  }
}

export function decode(schema: DescMessage, bytes: Buffer, codeOnFailure: RpcCode): unknown {
  try {
    return fromBinary(schema, bytes);
  } catch (error) {
    throw new RpcError(codeOnFailure, `cannot decode ${schema.name}: ${errorMessage(error)}`);
  }
}

/** grpc-js only carries bytes here: it would report every coding error as INTERNAL. */
export function asIs(bytes: Buffer): Buffer {
  return bytes;
}

export function pathOf(method: DescMethod): string {
  return `/${method.parent.typeName}/${method.name}`;
}
