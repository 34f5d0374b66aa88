import { gapText, readBySchema, Untranslatable, type Gap } from '../gap.ts';
import {
  clusterTriggerAuthenticationKind,
  triggerAuthenticationKind,
  UNSUPPORTED_STORES,
  type AuthenticationSpec,
} from '../schema/authentication.ts';
import type { Trigger } from '../schema/fields.ts';
import type { Environment } from './environment.ts';
import { readKey, type Lookups, type Shelf, type Value } from './lookups.ts';

export const FROM_ENV = 'FromEnv';

/** What a trigger takes from outside its own metadata. */
export interface TriggerInputs {
  authentication: Map<string, Value>;
  /** By the metadata key, with its suffix. */
  environment: Map<string, Value>;
  podIdentity?: AuthenticationSpec['podIdentity'];
}

export interface Surroundings {
  lookups: Lookups;
  environment: Environment;
  /** The container that FromEnv keys refer to. */
  container: string | undefined;
}

async function findAuthentication(
  lookups: Lookups,
  ref: NonNullable<Trigger['authenticationRef']>,
): Promise<{ spec: AuthenticationSpec; elsewhere?: Shelf }> {
  const { name } = ref;
  const kind = ref.kind?.length ? ref.kind : triggerAuthenticationKind.kind;
  if (kind !== triggerAuthenticationKind.kind && kind !== clusterTriggerAuthenticationKind.kind) {
    throw new Untranslatable('write TriggerAuthentication or ClusterTriggerAuthentication', [
      'authenticationRef',
      'kind',
    ]);
  }
  const refusal = (message: string): Error => new Untranslatable(`${kind} "${name}"${message}`, ['authenticationRef']);
  const found = await lookups.authentication({ kind, name });
  if (!found) throw refusal(` ${lookups.absence}`);
  const gaps: Gap[] = [];
  const spec = readBySchema(triggerAuthenticationKind.spec, found.spec ?? {}, ['spec'], gaps);
  if (!spec || gaps.length > 0) throw refusal(`: ${gaps.map(gapText).join('; ')}`);
  const store = Object.keys(UNSUPPORTED_STORES).find((field) => field in spec);
  if (store)
    throw refusal(` uses ${store}, which is not supported; copy the values to a Secret and use secretTargetRef`);
  return { ...found, spec };
}

export async function inputsOf(
  trigger: Trigger,
  { lookups, environment, container }: Surroundings,
): Promise<TriggerInputs> {
  const inputs: TriggerInputs = { authentication: new Map(), environment: new Map() };
  for (const [key, variable] of Object.entries(trigger.metadata)) {
    if (key.endsWith(FROM_ENV) && variable.trim())
      inputs.environment.set(key, await environment(variable.trim(), container));
  }
  if (!trigger.authenticationRef) return inputs;

  const { spec, elsewhere } = await findAuthentication(lookups, trigger.authenticationRef);
  const { env = [], configMapTargetRef = [], secretTargetRef = [], boundServiceAccountToken = [] } = spec;
  const { authentication } = inputs;
  // Later ones win.
  for (const { parameter, name, containerName } of env)
    authentication.set(parameter, await environment(name, containerName));
  for (const one of configMapTargetRef)
    authentication.set(one.parameter, await readKey(lookups, 'ConfigMap', one, elsewhere));
  for (const one of secretTargetRef)
    authentication.set(one.parameter, await readKey(lookups, 'Secret', one, elsewhere));
  for (const { parameter, serviceAccountName } of boundServiceAccountToken) {
    authentication.set(parameter, { text: await (elsewhere ?? lookups).token(serviceAccountName), secret: true });
  }
  return { ...inputs, podIdentity: spec.podIdentity?.provider === 'none' ? undefined : spec.podIdentity };
}
