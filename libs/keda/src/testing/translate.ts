import { indexDocuments, documentSchema, lookupsIn } from '../convert/documents.ts';
import { gapText } from '../gap.ts';
import type { ServedKind } from '../served-kinds.ts';
import type { Translation } from '../translation.ts';

export const REDIS = { type: 'redis', metadata: { address: 'redis:6379', listName: 'mail' } };

export function object(kind: string, name: string, fields: object): { kind: string } {
  return { apiVersion: 'keda.sh/v1alpha1', kind, metadata: { name }, ...fields } as { kind: string };
}

/** A TriggerAuthentication named `auth`, and the Secret of the same name that holds these parameters. */
export function authentication(stringData: Record<string, string>, spec?: object): { kind: string }[] {
  const secretTargetRef = Object.keys(stringData).map((key) => ({ parameter: key, name: 'auth', key }));
  return [
    object('Secret', 'auth', { stringData }),
    object('TriggerAuthentication', 'auth', { spec: { secretTargetRef, ...spec } }),
  ];
}

/** Translates an object named `mailer`, with `others` standing for the rest of its namespace. */
export async function translate<Spec>(
  served: ServedKind<Spec>,
  spec: object,
  { annotations, others = [] }: { annotations?: Record<string, string>; others?: object[] } = {},
): Promise<Translation<Spec> & { problems: string[] }> {
  const lookups = lookupsIn(indexDocuments(others.map((other) => documentSchema.parse(other)))('shop'));
  const translation = await served.translate(
    { metadata: { name: 'mailer', namespace: 'shop', annotations }, spec },
    lookups,
  );
  return { ...translation, problems: translation.gaps.map(gapText) };
}
