import { create, ScalarType, type DescField, type DescMessage, type DescOneof, type Message } from '@bufbuild/protobuf';

type Fields = Record<string, unknown>;
type Convert = (part: unknown) => unknown;

const asIs: Convert = (part) => part;
const converters = new WeakMap<DescMessage, Map<string, Convert>>();

/**
 * A copy like `create`'s, but of any mix of messages and plain data. `create` trusts whatever has a `$typeName`, so it
 * misses the plain parts of `{ ...received, part: plain }`. Unknown fields are kept, for peers of a later version.
 */
export function toMessage(schema: DescMessage, value: unknown): Message {
  const members = converters.get(schema) ?? learn(schema);
  const message = create(schema) as Message & Fields;
  for (const name in value as Fields) {
    const part = (value as Fields)[name];
    const convert = part === undefined || part === null ? undefined : members.get(name);
    if (convert) message[name] = convert(part);
  }
  return message;
}

function learn(schema: DescMessage): Map<string, Convert> {
  const members = new Map(
    schema.members.map((member) => [member.localName, member.kind === 'oneof' ? ofOneof(member) : ofField(member)]),
  );
  converters.set(schema, members.set('$unknown', asIs));
  return members;
}

function ofOneof({ fields }: DescOneof): Convert {
  const cases = new Map<unknown, Convert>(fields.map((field) => [field.localName, ofField(field)]));
  return (part) => {
    const { case: chosen, value } = part as Fields;
    const convert = cases.get(chosen);
    return convert ? { case: chosen, value: convert(value) } : { case: undefined };
  };
}

function ofField(field: DescField): Convert {
  const convert = ofItem(field);
  if (field.fieldKind === 'list') return (part) => (part as unknown[]).map((item) => convert(item));
  if (field.fieldKind !== 'map' || convert === asIs) return convert;
  return (part) => Object.fromEntries(Object.entries(part as Fields).map(([key, item]) => [key, convert(item)]));
}

function ofItem({ message: schema, scalar, name }: DescField): Convert {
  // Some well-known types are written as bare values.
  if (schema) return schema.typeName.startsWith('google.protobuf.') ? asIs : (part) => toMessage(schema, part);
  if (scalar !== ScalarType.INT32) return asIs;
  // The one mistake that types do not prevent. It is refused also where the message is never encoded.
  return (part) => {
    if (part !== (Number(part) | 0)) throw new RangeError(`${name}: invalid int32: ${String(part)}`);
    return part;
  };
}
