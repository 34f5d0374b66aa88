// What is stored. A released format must open in every later release: add a migration, and edit none.
//
// New entries are rows of `tideline_entries`. They are folded into compressed chunks, one for each policy and hour,
// and the samples of old hours are thinned into one chunk for each day.
import { promisify } from 'node:util';
import { zstdCompress, zstdDecompress } from 'node:zlib';
import type { Plain } from '@tideline/contracts';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import type { Figure } from '@tideline/contracts/recorder';
import type { PolicyView } from '@tideline/contracts/views';
import type { Sample } from '@tideline/history';
import type { Database } from '../database/database.ts';

export type PolicyName = Pick<Plain<PolicyRef>, 'namespace' | 'name' | 'kind'>;
export type Decision = Plain<PolicyView>;

/** What an entry or a chunk holds. */
export const TIER = { decisions: 0, samples: 1, thinnedSamples: 2 } as const;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

export const MIGRATIONS: ((database: Database) => string[])[] = [
  ({ blobType }) => [
    `CREATE TABLE tideline_policies (
       policy TEXT PRIMARY KEY, namespace TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL)`,
    'CREATE INDEX tideline_policies_by_namespace ON tideline_policies (namespace, policy)',
    `CREATE TABLE tideline_entries (
       policy TEXT NOT NULL, tier INTEGER NOT NULL, received_ms DOUBLE PRECISION NOT NULL, data TEXT NOT NULL)`,
    'CREATE INDEX tideline_entries_by_policy ON tideline_entries (policy, received_ms)',
    `CREATE TABLE tideline_chunks (
       policy TEXT NOT NULL, tier INTEGER NOT NULL, start_ms DOUBLE PRECISION NOT NULL, totals TEXT,
       data ${blobType} NOT NULL, PRIMARY KEY (policy, tier, start_ms))`,
    'CREATE INDEX tideline_chunks_by_age ON tideline_chunks (tier, start_ms)',
  ],
];

export class NewerFormat extends Error {}

/** Brings the database to today's format, all at once or not at all. */
export function migrate(database: Database, migrations = MIGRATIONS): Promise<void> {
  return database.transaction('migrate', async (query) => {
    await query('CREATE TABLE IF NOT EXISTS tideline_format (version INTEGER PRIMARY KEY)');
    const [stored] = await query<{ version: number | null }>('SELECT max(version) AS version FROM tideline_format');
    const version = stored?.version ?? 0;
    if (version > migrations.length) {
      const versions = `format ${String(version)}, and this release knows only up to ${String(migrations.length)}`;
      throw new NewerFormat(`${database.name} has ${versions}; run the later release that wrote it`);
    }
    for (const [index, migration] of [...migrations.entries()].slice(version)) {
      for (const sql of migration(database)) await query(sql);
      await query('INSERT INTO tideline_format (version) VALUES ($1)', [index + 1]);
    }
  });
}

export const keyOf = ({ namespace, name, kind }: PolicyName): string => `${namespace}/${name}/${kind}`;

/** A figure that did not vary is one number. */
type StoredFigure = number | [mean: number, min: number, max: number] | null;
type StoredSignal = [name: string, value: StoredFigure, failed: 0 | 1, arrivalsTotal: number | null];
export type StoredSample = [
  startAtMs: number,
  lengthMs: number,
  counts: [current: StoredFigure, wanted: StoredFigure, ready: StoredFigure],
  signals: StoredSignal[],
  max: number | null,
  requests: [cpu: number, memory: number, gpu: number] | null,
  passive: 0 | 1,
];

function packFigure(figure: Plain<Figure> | undefined): StoredFigure {
  if (!figure) return null;
  // The further digits of a mean are noise, which does not compress.
  return figure.min === figure.max ? figure.max : [Number(figure.mean.toPrecision(6)), figure.min, figure.max];
}

function unpackFigure(stored: StoredFigure): Plain<Figure> | undefined {
  if (typeof stored === 'number') return { mean: stored, min: stored, max: stored };
  return stored ? { mean: stored[0], min: stored[1], max: stored[2] } : undefined;
}

export function packSample({
  startAtMs,
  endAtMs,
  current,
  wanted,
  ready,
  signals,
  max,
  requests,
  passive,
}: Sample): StoredSample {
  return [
    Math.round(startAtMs),
    Math.round(endAtMs) - Math.round(startAtMs),
    [packFigure(current), packFigure(wanted), packFigure(ready)],
    signals.map((one) => [one.name, packFigure(one.value), one.failed ? 1 : 0, one.arrivalsTotal ?? null]),
    max ?? null,
    requests ? [requests.cpu, requests.memory, requests.gpu] : null,
    passive ? 1 : 0,
  ];
}

function unpackSample([startAtMs, lengthMs, counts, signals, max, requests, passive]: StoredSample): Sample {
  return {
    startAtMs,
    endAtMs: startAtMs + lengthMs,
    current: unpackFigure(counts[0]),
    wanted: unpackFigure(counts[1]),
    ready: unpackFigure(counts[2]),
    signals: signals.map(([name, value, failed, total]) => {
      return { name, value: unpackFigure(value), failed: failed === 1, arrivalsTotal: total ?? undefined };
    }),
    max: max ?? undefined,
    requests: requests ? { cpu: requests[0], memory: requests[1], gpu: requests[2] } : undefined,
    passive: passive === 1,
  };
}

/** A decision is stored as its message's fields, without protobuf's bookkeeping and the numbers that JSON lacks. */
export function decisionText(decision: Decision): string {
  return JSON.stringify(decision, (key, value: unknown) =>
    key.startsWith('$') || (typeof value === 'number' && !Number.isFinite(value)) ? undefined : value,
  );
}

export const compress = (items: unknown[]): Promise<Uint8Array> => promisify(zstdCompress)(JSON.stringify(items));

export async function decompress<Item>(data: Uint8Array): Promise<Item[]> {
  return JSON.parse((await promisify(zstdDecompress)(data)).toString()) as Item[];
}

export async function samplesIn(data: Uint8Array): Promise<Sample[]> {
  return (await decompress<StoredSample>(data)).map(unpackSample);
}

export const decidedAt = ({ latest }: Decision): number => latest?.decidedAtMs ?? 0;

/** Oldest first, and each once, although it was sent twice. */
export function distinct(decisions: Decision[]): Decision[] {
  const once = new Map(decisions.map((one) => [`${String(decidedAt(one))} ${one.observer}`, one]));
  return [...once.values()].sort((a, b) => decidedAt(a) - decidedAt(b));
}

export interface EntryRow {
  tier: number;
  data: string;
}

export function contentsOf(rows: EntryRow[]): { samples: Sample[]; decisions: Decision[] } {
  const of = <Item>(wanted: number): Item[] =>
    rows.filter(({ tier }) => tier === wanted).map(({ data }) => JSON.parse(data) as Item);
  return { samples: of<StoredSample>(TIER.samples).map(unpackSample), decisions: of<Decision>(TIER.decisions) };
}
