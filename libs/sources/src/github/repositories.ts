import type { SourceSettings } from '@tideline/api/sources';
import { mapLimited } from '@tideline/timing';
import type { SourceContext } from '../factory.ts';
import { SourceError } from '../source-error.ts';
import { Forbidden, type GithubLists, type Listing } from './lists.ts';

/** What one read works with. */
export interface GithubRead {
  settings: SourceSettings<'github'>;
  lists: GithubLists;
  signal: AbortSignal;
}

/** Reads one repository, given its API path. `isQuiet` allows fewer calls for one of many that has long been idle. */
export type Gather<Item> = (path: string, isQuiet: boolean) => Promise<{ items: Item[]; isActive: boolean }>;

export type RepositoryReader<Item> = (
  read: GithubRead,
  gather: Gather<Item>,
) => Promise<{ items: Item[]; warnings?: string[] }>;

interface Repository {
  full_name: string;
  archived?: boolean | undefined;
  disabled?: boolean | undefined;
  pushed_at?: string | undefined;
}

/** A repository's last answer. */
interface Answer<Item> {
  items: Item[];
  readAtMs: number;
  activeAtMs: number;
  pushedAt: string | undefined;
  refusal?: SourceError;
}

/** GitHub's secondary limits punish bursts. */
export const CONCURRENT_CALLS = 4;
const MANY_REPOSITORIES = 25;
const RECENTLY_MS = 3_600_000;
// How many times as often a recently active repository has its turn.
const ACTIVE_WEIGHT = 20;
const OLDEST_ANSWER_MS = 1_800_000;
// Of a minute's allowance, so that some is left for the next read.
const SHARE_OF_ONE_READ = 0.4;
const SHARE_OF_TIMEOUT = 0.6;

const CURE = 'name fewer in repositories, or use the webhook';
const IN_TURNS = `GitHub's rate limits allow the repositories to be read only in turns, so a job may be seen late; ${CURE}`;
const SOME_REFUSED =
  'some repositories refuse these credentials, and their jobs are not counted; grant them, or set repositories';

export function noneIfGone(error: unknown): never[] {
  if (error instanceof SourceError && error.reason === 'NotFound') return [];
  throw error;
}

function whereToList({ app, scope, owner }: GithubRead['settings']): Pick<Listing<Repository>, 'path' | 'field'> {
  if (app) return { path: '/installation/repositories', field: 'repositories' };
  return { path: scope === 'repository' ? '/user/repos' : `/orgs/${owner}/repos` };
}

/** Each name with the time of its last push. */
async function repositoriesOf({ settings, lists, signal }: GithubRead): Promise<Map<string, string | undefined>> {
  if (settings.repositories) return new Map(settings.repositories.map((name) => [name, undefined]));
  const keep = ({ full_name, archived, disabled, pushed_at }: Repository): Repository => ({
    full_name,
    archived,
    disabled,
    pushed_at,
  });
  const found = await lists.read({ ...whereToList(settings), query: { sort: 'full_name' }, keep }, signal);
  const prefix = `${settings.owner.toLowerCase()}/`;
  const usable = found.filter(
    ({ full_name, archived, disabled }) => !archived && !disabled && full_name.toLowerCase().startsWith(prefix),
  );
  // A token that lost its access sees an empty list, which must not read as no demand.
  if (usable.length === 0) throw new SourceError('NotFound', `the credentials see no repository of ${settings.owner}`);
  return new Map(usable.map(({ full_name, pushed_at }) => [full_name.slice(prefix.length), pushed_at]));
}

function urgencyOf(answer: Answer<unknown> | undefined, pushedAt: string | undefined, nowMs: number): number {
  if (!answer || answer.pushedAt !== pushedAt) return Number.MAX_VALUE;
  return (1 + nowMs - answer.readAtMs) * (nowMs - answer.activeAtMs < RECENTLY_MS ? ACTIVE_WEIGHT : 1);
}

function summaryOf<Item>(answers: Answer<Item>[], skipped: number): { items: Item[]; warnings?: string[] } {
  const refusals = answers.flatMap(({ refusal }) => refusal ?? []);
  if (refusals[0] && refusals.length === answers.length) throw refusals[0];
  const warnings = [...(skipped > 0 ? [IN_TURNS] : []), ...(refusals.length > 0 ? [SOME_REFUSED] : [])];
  return { items: answers.flatMap(({ items }) => items), ...(warnings.length > 0 && { warnings }) };
}

/**
 * Keeps each repository's last answer, and renews as many as the time and the rate limits allow, those that were
 * active or pushed to first. There is a result only while every repository has a recent answer.
 */
export function createRepositoryReader<Item>({
  clock,
  timeoutMs,
}: Pick<SourceContext, 'clock' | 'timeoutMs'>): RepositoryReader<Item> {
  const answers = new Map<string, Answer<Item>>();
  const isRecent = ({ readAtMs }: Answer<Item>): boolean => clock.now() - readAtMs < OLDEST_ANSWER_MS;

  async function renew(
    { settings }: GithubRead,
    { name, pushedAt, isOneOfMany }: { name: string; pushedAt: string | undefined; isOneOfMany: boolean },
    gather: Gather<Item>,
  ): Promise<void> {
    const readAtMs = clock.now();
    const known = { readAtMs, pushedAt, activeAtMs: answers.get(name)?.activeAtMs ?? -Infinity };
    try {
      const path = `/repos/${settings.owner}/${encodeURIComponent(name)}`;
      const { items, isActive } = await gather(path, isOneOfMany && readAtMs - known.activeAtMs >= RECENTLY_MS);
      answers.set(name, { ...known, items, ...(isActive && { activeAtMs: readAtMs }) });
    } catch (error) {
      // One that was only discovered may be closed to these credentials, or have gone since. A named one may not.
      if (settings.repositories) throw error;
      if (error instanceof Forbidden) answers.set(name, { ...known, items: [], refusal: error });
      else answers.set(name, { ...known, items: noneIfGone(error) });
    }
  }

  return async (read, gather) => {
    const untilMs = clock.monotonic() + SHARE_OF_TIMEOUT * timeoutMs;
    const repositories = await repositoriesOf(read);
    for (const name of answers.keys()) if (!repositories.has(name)) answers.delete(name);
    const nowMs = clock.now();
    const inOrder = [...repositories]
      .map(([name, pushedAt]) => ({ name, pushedAt, urgency: urgencyOf(answers.get(name), pushedAt, nowMs) }))
      .sort((a, b) => b.urgency - a.urgency);
    // Until every repository has an answer there is no result, so nothing is saved for later.
    const ownShare = answers.size === repositories.size ? SHARE_OF_ONE_READ : 1;
    const mayCall = (): boolean =>
      clock.monotonic() < untilMs && read.lists.usedShare() < 1 && read.lists.usedShare(nowMs) < ownShare;
    let skipped = 0;
    await mapLimited(inOrder, CONCURRENT_CALLS, async (repository) => {
      if (!mayCall()) skipped++;
      else await renew(read, { ...repository, isOneOfMany: inOrder.length > MANY_REPOSITORIES }, gather);
    });
    const recent = [...answers.values()].filter(isRecent);
    const unread = repositories.size - recent.length;
    if (unread === 0 && skipped < repositories.size) return summaryOf(recent, skipped);
    const what =
      unread > 0 ? `${String(unread)} of ${String(repositories.size)} repositories are` : 'all repositories are';
    throw new SourceError(
      'RateLimited',
      `${what} still to be read, within the timeout and GitHub's rate limits; ${CURE}`,
    );
  };
}
