import { create, type DescField, type DescMessage, type Message } from '@bufbuild/protobuf';

type Fields = Record<string, unknown>;

/**
 * Like `create`, but for any mix of messages and plain data. `create` trusts whatever has a `$typeName`, so it
 * misses the plain parts of `{ ...received, part: plain }`. Unknown fields are kept, for peers of a later version.
 */
export function toMessage(schema: DescMessage, value: unknown): Message {
  const fields: Fields = { ...(value as Fields), $typeName: undefined };
  for (const field of schema.fields) {
    if (!field.message) continue;
    if (!field.oneof) {
      const part = fields[field.localName];
      if (part) fields[field.localName] = convert(field, field.message, part);
      continue;
    }
    const chosen = fields[field.oneof.localName] as { case?: string; value: unknown } | undefined;
    if (chosen?.case === field.localName) {
      fields[field.oneof.localName] = { case: chosen.case, value: convert(field, field.message, chosen.value) };
    }
  }
  const message = create(schema, fields);
  if (fields.$unknown) message.$unknown = (value as Message).$unknown;
  return message;
}

function convert(field: DescField, schema: DescMessage, part: unknown): unknown {
  // Some well-known types are written as bare values, which `create` knows how to wrap.
  if (schema.typeName.startsWith('google.protobuf.')) return part;
  if (field.fieldKind === 'list') return (part as unknown[]).map((item) => toMessage(schema, item));
  if (field.fieldKind !== 'map') return toMessage(schema, part);
  return Object.fromEntries(Object.entries(part as Fields).map(([key, item]) => [key, toMessage(schema, item)]));
}
