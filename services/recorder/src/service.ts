import { POLICY_KINDS, type PolicyKind } from '@tideline/api/registry';
import { InvalidField, type Plain } from '@tideline/contracts';
import type { Entry, GetHistoryRequest, GetHistoryResponse } from '@tideline/contracts/recorder';
import type { GetSavingsRequest, GetSavingsResponse, PolicySavings } from '@tideline/contracts/recorder';
import { lengthOf, savingsOf, type Period } from '@tideline/history';
import { checkBatch, RpcError } from '@tideline/rpc';
import type { Database } from './database/database.ts';
import { DAY_MS, keyOf, type PolicyName } from './store/format.ts';
import { findPolicies, readHistory, readTotals } from './store/read.ts';
import { record } from './store/write.ts';

const MAX_STEPS = 1000;
const MAX_GAPS = 1000;
const MAX_DECISIONS = 500;
const MAX_SIGNALS = 64;
const SAVINGS_PAGE = 200;
/** Observers send a steady policy's sample at least once a minute, so a shorter silence is no gap yet. */
const ON_ITS_WAY_MS = 75_000;
// The end of the year 9999.
const LAST_INSTANT_MS = 253_402_300_799_000;

const isInstant = (atMs: number | undefined): boolean => atMs !== undefined && atMs >= 0 && atMs <= LAST_INSTANT_MS;

function checkPeriod({ startAtMs, endAtMs }: Period, at = ''): void {
  if (!isInstant(startAtMs)) throw new InvalidField(`${at}startAtMs`, 'give milliseconds since 1970');
  if (!isInstant(endAtMs) || endAtMs <= startAtMs)
    throw new InvalidField(`${at}endAtMs`, 'give a time after startAtMs');
}

function checkEntry(entry: Plain<Entry>, index: number): Plain<Entry> & { policy: PolicyName } {
  const { policy, what } = entry;
  const at = `entries[${String(index)}]`;
  if (!policy || !/^[-a-z0-9]{0,63}\/[-.a-z0-9]{1,253}\/[A-Za-z]{1,63}$/.test(keyOf(policy)))
    throw new InvalidField(`${at}.policy`, 'give the kind, namespace and name of a policy');
  if (what.case === 'sample') {
    checkPeriod(what.value, `${at}.sample.`);
    if (lengthOf(what.value) > DAY_MS || what.value.signals.length > MAX_SIGNALS)
      throw new InvalidField(`${at}.sample`, `give at most a day, and ${String(MAX_SIGNALS)} signals`);
  } else if (!isInstant(what.value?.latest?.decidedAtMs))
    throw new InvalidField(at, 'give a sample, or a decision with latest.decidedAtMs');
  return { ...entry, policy };
}

export async function recordEntries(database: Database, entries: Plain<Entry>[], nowMs: number): Promise<void> {
  checkBatch('entries', entries);
  await record(database, entries.map(checkEntry), nowMs);
}

function kindsNamed(names: string[]): PolicyKind[] {
  if (names.length === 0) return [...POLICY_KINDS];
  return names.map((name) => {
    const found = POLICY_KINDS.find(({ kind }) => kind.toLowerCase() === name.toLowerCase());
    if (!found) throw new InvalidField('kinds', `give some of ${POLICY_KINDS.map(({ kind }) => kind).join(', ')}`);
    return found;
  });
}

function shownGaps(gaps: Period[], nowMs: number): Period[] {
  const last = gaps.at(-1);
  const known =
    last && last.startAtMs > nowMs - ON_ITS_WAY_MS && last.endAtMs > nowMs - 2000 ? gaps.slice(0, -1) : gaps;
  const longest = known.toSorted((a, b) => lengthOf(b) - lengthOf(a)).slice(0, MAX_GAPS);
  return longest.sort((a, b) => a.startAtMs - b.startAtMs);
}

export async function getHistory(
  database: Database,
  request: Plain<GetHistoryRequest>,
  nowMs: number,
): Promise<Plain<GetHistoryResponse>> {
  const { namespace, name, startAtMs, endAtMs, stepMs: asked = 0, maxDecisions = MAX_DECISIONS } = request;
  if (!name) throw new InvalidField('name', "give the policy's name");
  checkPeriod(request);
  if (!(asked >= 0 && asked < Infinity)) throw new InvalidField('stepMs', 'give a duration, or leave it out');
  if (maxDecisions < 0 || maxDecisions > MAX_DECISIONS)
    throw new InvalidField('maxDecisions', `give 0 to ${String(MAX_DECISIONS)}`);
  const kinds = kindsNamed(request.kinds);
  const named = await findPolicies(database, { namespace, name, after: '', limit: SAVINGS_PAGE });
  const [policy] = kinds.flatMap(({ kind }) => named.filter((one) => one.kind === kind));
  if (!policy)
    throw new RpcError('NotFound', `nothing is recorded of "${name}"${namespace && ` in namespace "${namespace}"`}`);
  const stepMs = Math.ceil(Math.max(asked, lengthOf(request) / MAX_STEPS));
  const history = await readHistory(database, policy, { startAtMs, endAtMs, stepMs, maxDecisions });
  return { ...history, policy: { ...policy, uid: '', generation: 0 }, gaps: shownGaps(history.gaps, nowMs) };
}

export async function getSavings(
  database: Database,
  request: Plain<GetSavingsRequest>,
): Promise<Plain<GetSavingsResponse>> {
  const { baseline = 'Peak', pageToken: after } = request;
  checkPeriod(request);
  if (baseline !== 'Peak' && baseline !== 'Max') throw new InvalidField('baseline', 'write Peak or Max');
  // A Worker's pods are counted under its Autoscaler, and a kind that governs others has none of its own.
  const kinds = kindsNamed(request.kinds).filter(({ bounds }) => bounds && 'max' in bounds);
  const [namespace, name] = [request.namespace, request.name].map((text) => (text === '' ? undefined : text));
  const page = await findPolicies(database, { namespace, name, after, limit: SAVINGS_PAGE });
  const policies: Plain<PolicySavings>[] = [];
  for (const policy of page) {
    const unit = kinds.find(({ kind }) => kind === policy.kind)?.unit;
    if (!unit) continue;
    const totals = await readTotals(database, policy, request);
    const savings = savingsOf(totals, baseline, unit === 'node' ? 'nodeHours' : 'replicaHours');
    if (savings.recordedMs > 0) policies.push({ policy: { ...policy, uid: '', generation: 0 }, ...savings });
  }
  const last = page.length === SAVINGS_PAGE ? page.at(-1) : undefined;
  return { policies, nextPageToken: last ? keyOf(last) : '' };
}
