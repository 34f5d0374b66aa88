import { isDeepStrictEqual } from 'node:util';
import { KEDA_API_VERSION } from '@tideline/api/registry';
import type { Found } from '../client/stored-policies.ts';
import type { Pause } from './pause-patch.ts';

/** What `-l`, `--all` or `-A` selected. An empty namespace or selector means all. */
export interface Scope {
  namespace: string;
  selector: string;
}

/** Why a policy is paused: by itself, and by each command that paused a fleet with it, oldest first. */
export interface Pauses {
  own?: Pause | undefined;
  fleets: (Scope & { pause: Pause })[];
}

export const FLEET_PAUSES_ANNOTATION = 'tideline.dev/fleet-pauses';

const termsOf = (selector: string): string[] =>
  (selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).map((term) => term.replaceAll(/\s/g, '').replace('==', '='));

function covers(wide: Scope, narrow: Scope): boolean {
  const terms = termsOf(narrow.selector);
  return (
    [narrow.namespace, ''].includes(wide.namespace) && termsOf(wide.selector).every((term) => terms.includes(term))
  );
}

const isSame = (a: Scope, b: Scope): boolean => covers(a, b) && covers(b, a);

/** The flags that select it. */
export function scopeText({ namespace, selector }: Scope): string {
  return `${namespace ? `-n ${namespace}` : '-A'} ${selector ? `-l '${selector}'` : '--all'}`;
}

/** A later pause never weakens or moves an earlier one. It only adds the direction that was still free. */
export function effectivePause({ own, fleets }: Pauses): Pause | undefined {
  return fleets.reduce<Pause | undefined>((earlier, { pause }) => {
    if (!earlier) return pause;
    if (!earlier.only || earlier.only === pause.only) return earlier;
    return pause.only ? {} : pause;
  }, own);
}

function kedaPause(annotations: Record<string, string> = {}): Pause | undefined {
  const valueOf = (name: string): string | undefined => annotations[`autoscaling.keda.sh/${name}`];
  const isSet = (name: string): boolean => !/^(false|f|0|tideline)$/i.test(valueOf(name) ?? 'false');
  const pinned = valueOf('paused-replicas');
  if (pinned !== undefined) return /^\d+$/.test(pinned) ? { replicas: Number(pinned) } : {};
  const [down, up] = [isSet('paused-scale-in'), isSet('paused-scale-out')];
  if (isSet('paused') || (down && up)) return {};
  return down || up ? { only: down ? 'ScaleDown' : 'ScaleUp' } : undefined;
}

export function storedPause({ kind, policy: { metadata, spec } }: Found): Pause | undefined {
  return kind.apiVersion === KEDA_API_VERSION
    ? kedaPause(metadata.annotations)
    : ((spec.autoscale ?? spec) as { pause?: Pause }).pause;
}

/** A pause that someone has edited since it was recorded is theirs, and so is one whose record is damaged. */
export function pausesOf(found: Found): Pauses {
  const stored = storedPause(found);
  try {
    const recorded = JSON.parse(found.policy.metadata.annotations?.[FLEET_PAUSES_ANNOTATION] ?? '') as Pauses;
    const whole = recorded.fleets.every(({ namespace, selector }) =>
      [namespace, selector].every((text) => typeof text === 'string'),
    );
    if (whole && isDeepStrictEqual(effectivePause(recorded), stored)) return recorded;
  } catch {
    // There is no record.
  }
  return { own: stored, fleets: [] };
}

/** Pausing the same selection again replaces that pause. */
export function withFleetPause({ own, fleets }: Pauses, scope: Scope, pause: Pause): Pauses {
  const index = fleets.findIndex((fleet) => isSame(fleet, scope));
  return { own, fleets: index < 0 ? [...fleets, { ...scope, pause }] : fleets.with(index, { ...scope, pause }) };
}

/** Ends the pause of the same selection, or else the latest of a wider one, so that a fleet can thaw in parts. */
export function withoutFleetPause({ own, fleets }: Pauses, scope: Scope): Pauses {
  const ended = fleets.find((fleet) => isSame(fleet, scope)) ?? fleets.findLast((fleet) => covers(fleet, scope));
  return { own, fleets: fleets.filter((fleet) => fleet !== ended) };
}
