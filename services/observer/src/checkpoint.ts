import {
  create,
  fromJsonString,
  toJsonString,
  type DescMessage,
  type MessageInitShape,
  type MessageShape,
} from '@bufbuild/protobuf';

// Any decider may have filled it, and a status that is too large to store would hide the conditions too.
const MAX_CHECKPOINT_LENGTH = 256 * 1024;

export function encodeCheckpoint<Schema extends DescMessage>(
  schema: Schema,
  checkpoint: object | undefined,
): string | undefined {
  const text = checkpoint && toJsonString(schema, create(schema, checkpoint as MessageInitShape<Schema>));
  return text && text.length <= MAX_CHECKPOINT_LENGTH ? text : undefined;
}

/** An unreadable checkpoint counts as lost history, which only makes the next decisions more careful. */
export function decodeCheckpoint<Schema extends DescMessage>(
  schema: Schema,
  text: string | undefined,
): MessageShape<Schema> | undefined {
  if (!text) return undefined;
  try {
    // Fields of a later release are passed over, so that going back to this one works.
    return fromJsonString(schema, text, { ignoreUnknownFields: true });
  } catch {
    return undefined;
  }
}
