import {
  create,
  fromJsonString,
  toJsonString,
  type DescMessage,
  type MessageInitShape,
  type MessageShape,
} from '@bufbuild/protobuf';

export function encodeCheckpoint<Schema extends DescMessage>(
  schema: Schema,
  checkpoint: object | undefined,
): string | undefined {
  return checkpoint && toJsonString(schema, create(schema, checkpoint as MessageInitShape<Schema>));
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
