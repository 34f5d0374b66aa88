// Where a pod's volumes let it run.
import type { Plain } from '@tideline/contracts';
import type { NodeSelector } from '@tideline/contracts/nodes';
import type { Amounts } from '@tideline/api/quantity';
import type { PolicyMetadata } from '@tideline/api/schema';
import { termOf, type SelectorTerm } from './pod-spec.ts';

export interface RawClaim {
  metadata: PolicyMetadata;
  spec: { volumeName?: string; accessModes?: string[] };
}

export interface RawVolume {
  metadata: PolicyMetadata;
  spec: { nodeAffinity?: { required?: { nodeSelectorTerms: SelectorTerm[] } }; csi?: { driver: string }; nfs?: object };
}

export interface RawCsiNode {
  metadata: PolicyMetadata;
  spec: { drivers?: { name: string; allocatable?: { count?: number } }[] | null };
}

export interface ClaimRecord {
  volume: string | undefined;
  /** Only one node can have it at a time. */
  exclusive: boolean;
}

export interface VolumeRecord {
  confines: Plain<NodeSelector>[];
  driver: string | undefined;
  /** Of a type that is neither CSI nor NFS, such as a folder of one node. */
  other: boolean;
}

/** The cluster's volumes. `claim` gives null for one that is known not to exist. */
export interface Storage {
  claim(namespace: string, name: string): ClaimRecord | null | undefined;
  volume(name: string): VolumeRecord | undefined;
  /** A node's attach limits, as resources. */
  attachable(node: string): Amounts | undefined;
}

const ZONE_LABELS = ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'];
const attachable = (driver: string): string => `attachable/${driver}`;

export function projectClaim({ spec: { volumeName, accessModes = [] } }: RawClaim): ClaimRecord {
  return { volume: volumeName, exclusive: !accessModes.some((mode) => mode.endsWith('Many')) };
}

export function projectVolume({ metadata: { labels = {} }, spec }: RawVolume): VolumeRecord {
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms.map(termOf);
  // A label lists several zones with two underscores between them.
  const zones = ZONE_LABELS.flatMap((key) => {
    const values = labels[key]?.split('__');
    return values ? [{ terms: [{ requirements: [{ key, operator: 'In', values }] }] }] : [];
  });
  return {
    confines: [...(terms ? [{ terms }] : []), ...zones],
    driver: spec.csi?.driver,
    other: !spec.csi && !spec.nfs,
  };
}

export function projectCsiNode({ spec }: RawCsiNode): Amounts {
  const limits = (spec.drivers ?? []).flatMap(({ name, allocatable }): [string, number][] =>
    allocatable?.count === undefined ? [] : [[attachable(name), allocatable.count]],
  );
  return Object.fromEntries(limits);
}

/** What some claims mean for the pod that has them. */
export interface Mounts {
  confines: Plain<NodeSelector>[];
  attachments: Amounts;
  exclusive: string[];
  /** A claim that does not exist. */
  absent?: string;
  /** A claim that has no volume yet, or none that is known. */
  unbound?: string;
  /** A claim whose volume does not say where it can be had. */
  unmodelled?: string;
}

function mount(mounts: Mounts, claim: string, volume: VolumeRecord): void {
  mounts.confines.push(...volume.confines);
  if (volume.driver)
    mounts.attachments[attachable(volume.driver)] = (mounts.attachments[attachable(volume.driver)] ?? 0) + 1;
  if (volume.other && volume.confines.length === 0) mounts.unmodelled = claim;
}

export function mountsOf(storage: Storage | undefined, namespace: string, claims: string[]): Mounts {
  const mounts: Mounts = { confines: [], attachments: {}, exclusive: [] };
  for (const name of claims) {
    const claim = storage?.claim(namespace, name);
    if (claim === null) mounts.absent = name;
    if (claim?.exclusive) mounts.exclusive.push(name);
    const volume = claim?.volume && storage?.volume(claim.volume);
    if (volume) mount(mounts, name, volume);
    else mounts.unbound = name;
  }
  return mounts;
}
