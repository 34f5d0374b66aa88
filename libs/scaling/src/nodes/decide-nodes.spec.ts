import type { Plain } from '@tideline/contracts';
import { NodeActionType, type NodeState, type PoolNode } from '@tideline/contracts/nodes';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decideNodes } from './decide-nodes.ts';
import { node, question, timeline, waiting } from './fixtures.ts';

const { PROVISION, RELEASE, TEARDOWN, UNCORDON } = NodeActionType;
type Seen = Parameters<typeof question>[0];

const busy = node('busy', { pods: 1 });
const failure = (seconds: number, code = 'ProviderRefused') => ({
  failedAtMs: seconds * 1000,
  code,
  message: 'no quota',
  attempts: 1,
});

describe('provisioning', () => {
  it('asks once, counting nodes that are still to come', () => {
    const at = timeline();
    expect(at(0, { waiting: [waiting(20)] }).action).toMatchObject({ type: PROVISION, from: 0, to: 3 });
    expect(at(1, { size: 3, waiting: [waiting(20)] })).toMatchObject({
      action: undefined,
      code: 'Joining',
      joining: 3,
    });
  });

  it('doubles the back-off up to 5 minutes, and a node that joins resets it', () => {
    const at = timeline();
    const seen = { waiting: [waiting(20)] };
    let now = 1;
    for (const wait of [10, 20, 40, 80, 160, 300, 300]) {
      expect(at(now, { ...seen, provisionFailure: failure(now) })).toMatchObject({
        code: 'BackingOff',
        next: now + wait,
      });
      expect(at(now + wait - 1, { ...seen, provisionFailure: failure(now) }).action).toBeUndefined();
      now += wait;
      expect(at(now, seen).action?.type).toBe(PROVISION);
    }
    const nodes = [node('a', { readyChangedAtMs: now * 1000 })];
    at(now, { ...seen, nodes });
    expect(at(now + 1, { ...seen, nodes, provisionFailure: failure(now + 1) }).backoffEndsAtMs).toBe((now + 11) * 1000);
  });

  it('counts each of several failures that it learns of at once', () => {
    const provisionFailure = { ...failure(1), attempts: 3 };
    expect(timeline()(1, { waiting: [waiting(1)], provisionFailure }).next).toBe(41);
  });

  it('does not forget a running back-off when demand comes and goes', () => {
    const at = timeline();
    at(1, { waiting: [waiting(1)], provisionFailure: failure(1) });
    at(2, {});
    expect(at(3, { waiting: [waiting(1)] }).code).toBe('BackingOff');
  });

  it.each<[string, Seen, string[]]>([
    ['a request with no machine', { size: 1 }, []],
    ['a machine with no Node', { nodes: [node('', { instance: 'i-1', ready: false })] }, ['i-1']],
    ['a Node that is not Ready', { nodes: [node('a', { ready: false })] }, ['a']],
  ])('gives up on %s after the join timeout, and backs off', (_, seen, instances) => {
    const at = timeline({ joinTimeoutMs: 60_000 });
    expect(at(0, { ...seen, waiting: [waiting(1)] })).toMatchObject({ code: 'Joining', next: 60 });
    expect(at(60, { ...seen, waiting: [waiting(1)] })).toMatchObject({
      code: 'JoinFailed',
      action: { type: RELEASE, to: 0, instances },
    });
    expect(at(61, { waiting: [waiting(1)] })).toMatchObject({ code: 'BackingOff', next: 70 });
    expect(at(70, { waiting: [waiting(1)] }).action?.type).toBe(PROVISION);
  });

  it('names a lost node that still has pods, and leaves it', () => {
    const nodes = [node('a', { ready: false, pods: 1 })];
    expect(timeline()(1000, { nodes })).toMatchObject({ action: undefined, code: 'NodesLost' });
  });

  it("asks for a broken node's replacement first when the provider is at its minimum", () => {
    const at = timeline({ joinTimeoutMs: 60_000 });
    const broken = node('a', { ready: false });
    expect(at(60, { nodes: [broken], providerMin: 1 }).action).toMatchObject({ type: PROVISION, to: 2 });
    expect(at(61, { nodes: [broken], size: 2, providerMin: 1 }).action).toMatchObject({
      type: RELEASE,
      to: 1,
      instances: ['a'],
    });
    expect(timeline()(1000, { nodes: [broken], providerMin: 1, providerMax: 1 }).code).toBe('NodesLost');
  });

  it('withdraws a request at once when the provider says that it cannot meet it', () => {
    const seen = { size: 2, waiting: [waiting(9)], providerFailure: 'no capacity' };
    expect(timeline()(0, seen)).toMatchObject({
      action: { to: 0 },
      backoffEndsAtMs: 10_000,
      message: expect.stringContaining('no capacity'),
    });
  });

  it('changes nothing while the provider is paused, and does not count that time against it', () => {
    const at = timeline();
    const seen = { size: 1, waiting: [waiting(20)] };
    at(0, seen);
    expect(at(10, { ...seen, providerPaused: 'Cluster prod is paused' })).toMatchObject({
      action: undefined,
      code: 'ProviderPaused',
    });
    expect(at(5000, seen).action).toMatchObject({ type: PROVISION, to: 3 });
  });

  it('gives up at once on a machine that the provider could not make', () => {
    const nodes = [node('', { instance: 'i-1', ready: false, error: 'out of stock' })];
    expect(timeline()(0, { nodes, waiting: [waiting(1)] }).message).toBe(
      '1 node could not be made: out of stock; giving up on i-1',
    );
  });
});

describe('release', () => {
  it('takes one idle node for each hold: fewest add-ons, then newest, then by name', () => {
    const at = timeline();
    let nodes = [
      busy,
      node('addons', { addOns: 1, createdAtMs: 9 }),
      node('old-b'),
      node('old-a'),
      node('new', { createdAtMs: 5 }),
    ];
    expect(at(0, { nodes })).toMatchObject({ code: 'Hold', next: 120 });
    for (const [index, name] of ['new', 'old-a', 'old-b', 'addons'].entries()) {
      expect(at(120 * (index + 1) - 1, { nodes }).action).toBeUndefined();
      expect(at(120 * (index + 1), { nodes }).action).toMatchObject({
        type: RELEASE,
        instances: [name],
        to: nodes.length - 1,
      });
      nodes = nodes.filter((each) => each.name !== name);
    }
  });

  it("restarts a node's clock when it has had work", () => {
    const at = timeline();
    at(0, { nodes: [busy, node('a')] });
    expect(at(100, { nodes: [busy, node('a', { pods: 1 })] }).code).toBe('NoIdleNode');
    expect(at(110, { nodes: [busy, node('a')] }).next).toBe(230);
  });

  it('waits while a pod younger than the hold has no node', () => {
    const at = timeline();
    at(0, { nodes: [busy, node('a')] });
    const seen = { nodes: [busy, node('a')], waiting: [waiting(1, {}, { newestAtMs: 100_000 })] };
    expect(at(130, seen)).toMatchObject({ code: 'PodWaiting', next: 220 });
    expect(at(220, seen).action?.type).toBe(RELEASE);
  });

  it.each([{ awaited: true }, { keep: true }, { finishing: 1 }])('spares a node that has %j', (fields) => {
    expect(timeline({ holdMs: 0 })(0, { nodes: [busy, node('a', fields)] }).action).toBeUndefined();
  });

  it.each<[string, Seen]>([
    ['demand grows', { waiting: [waiting(8)] }],
    ['a new pod waits', { waiting: [waiting(1, {}, { newestAtMs: 0 })] }],
    ['a pod lands on the node', { nodes: [busy, node('a', { draining: true, pods: 1 })] }],
    ['the node gets marked', { nodes: [busy, node('a', { draining: true, keep: true })] }],
  ])('is called off when %s', (_, seen) => {
    const { action } = timeline()(1, { nodes: [busy, node('a', { draining: true })], ...seen });
    expect(action).toMatchObject({ type: UNCORDON, instances: ['a'] });
  });

  it('pushes a drain on once a second, and starts no other meanwhile', () => {
    const at = timeline({ holdMs: 0 }, false);
    expect(at(0, { nodes: [busy, node('a'), node('b')] }).action?.instances).toEqual(['a']);
    const nodes = [busy, node('a', { draining: true }), node('b')];
    expect(at(0.5, { nodes })).toMatchObject({ action: undefined, next: 1 });
    expect(at(1, { nodes }).action?.instances).toEqual(['a']);
  });

  it('gives load balancers five seconds between the cordon and the deletion', () => {
    const nodes = [busy, node('a', { draining: true, drainingAtMs: 0 })];
    expect(timeline()(1, { nodes })).toMatchObject({ action: undefined, next: 5 });
    expect(timeline()(5, { nodes }).action?.instances).toEqual(['a']);
  });

  it('spares a node until its mark runs out', () => {
    const at = timeline({ holdMs: 0 });
    const nodes = [busy, node('a', { keepUntilAtMs: 60_000 })];
    expect(at(0, { nodes })).toMatchObject({ code: 'Protected', next: 60 });
    expect(at(60, { nodes }).action?.instances).toEqual(['a']);
  });

  it('retries a node that a budget holds, and lets others pass it', () => {
    const at = timeline({ holdMs: 0 });
    const held = { nodes: [busy, node('a', { draining: true })], removalFailure: failure(0, 'DisruptionBudget') };
    expect(at(1, held)).toMatchObject({ action: undefined, code: 'DisruptionBudget', next: 2 });
    expect(at(2, held).action?.instances).toEqual(['a']);
    expect(at(2, { ...held, nodes: [...held.nodes, node('b')] }).action?.instances).toEqual(['b']);
  });

  it('does not buy back a node for a pod that even the empty one refused', () => {
    const at = timeline();
    const stuck = [waiting(1, {}, { refused: 1, newestAtMs: 0 })];
    at(20, { nodes: [busy, node('a')], waiting: stuck });
    expect(at(140, { nodes: [busy, node('a')], waiting: stuck }).action?.type).toBe(RELEASE);
    expect(at(150, { nodes: [busy], waiting: stuck })).toMatchObject({ action: undefined, next: 1940 });
    expect(at(1940, { nodes: [busy], waiting: stuck }).action?.type).toBe(PROVISION);
  });

  it('skips the hold above maxNodes, and stops at minNodes', () => {
    const nodes = [node('a'), node('b')];
    expect(timeline({ maxNodes: 1 })(0, { nodes, unreconciled: 1 }).action?.type).toBe(RELEASE);
    expect(timeline({ minNodes: 1, holdMs: 0 })(0, { nodes }).action).toMatchObject({ type: RELEASE, to: 1 });
  });
});

describe('teardown', () => {
  const nodes = [node('a', { addOns: 3 }), node('b')];

  it('comes after the hold, which intent restarts, and leaves no state', () => {
    const at = timeline();
    expect(at(0, { nodes })).toMatchObject({ code: 'Hold', next: 120 });
    at(100, { nodes: [busy, node('b', { pods: 8 })] });
    at(110, { nodes });
    expect(at(229, { nodes }).action).toBeUndefined();
    expect(at(230, { nodes }).action).toMatchObject({ type: TEARDOWN, to: 0, instances: ['a', 'b'] });
    expect(at(231, {}).state).toEqual(timeline()(0, {}).state);
  });

  it('leaves a marked node', () => {
    const at = timeline({ holdMs: 0 });
    const kept = node('kept', { keep: true });
    expect(at(0, { nodes: [...nodes, kept] }).action).toMatchObject({ to: 1, instances: ['a', 'b'] });
    expect(at(5, { nodes: [kept] })).toMatchObject({ action: undefined, code: 'Protected' });
  });

  it('starts no clock on a stale view', () => {
    const at = timeline();
    expect(at(0, { nodes, stale: true }).code).toBe('StaleView');
    expect(at(500, { nodes })).toMatchObject({ code: 'Hold', next: 620 });
  });

  it('does nothing while paused, or while the provider cannot be read', () => {
    expect(timeline({ holdMs: 0, paused: true })(0, { nodes })).toMatchObject({ action: undefined, code: 'Paused' });
    expect(timeline()(0, { waiting: [waiting(1)], providerError: 'down' })).toMatchObject({
      action: undefined,
      code: 'ProviderUnavailable',
    });
  });
});

describe('a size that is put back', () => {
  const wanting = { waiting: [waiting(20)] };

  it('is bought again with back-off, although nodes join each time', () => {
    const at = timeline();
    let now = 0;
    for (const wait of [10, 20, 40, 80]) {
      expect(at(now, wanting).action?.type).toBe(PROVISION);
      at(now + 0.5, { ...wanting, size: 3, nodes: [node('a', { readyChangedAtMs: now * 1000 + 400 })] });
      const outcome = at(now + 1, wanting);
      expect(outcome).toMatchObject({ action: undefined, backoffEndsAtMs: (now + 1 + wait) * 1000 });
      expect(outcome.codes).toContain('SizePutBack');
      now += 1 + wait;
    }
  });

  it('is reported until a later attempt has lasted', () => {
    const at = timeline();
    at(0, wanting);
    at(1, wanting);
    expect(at(11, wanting).codes).toContain('SizePutBack');
    expect(at(70, { ...wanting, size: 3 })).toMatchObject({ codes: expect.arrayContaining(['SizePutBack']), next: 71 });
    expect(at(71, { ...wanting, size: 3 }).codes).not.toContain('SizePutBack');
  });

  it('holds removals back in the same way', () => {
    const at = timeline({ holdMs: 0 });
    expect(at(0, { nodes: [busy, node('a', { draining: true })] }).action?.to).toBe(1);
    expect(at(1, { nodes: [busy, node('b')] })).toMatchObject({
      action: undefined,
      next: 11,
      codes: expect.arrayContaining(['SizePutBack']),
    });
    expect(at(11, { nodes: [busy, node('b')] }).action?.instances).toEqual(['b']);
  });

  it.each<[string, number, Seen]>([
    ['a reading that failed', 1, { ...wanting, providerError: 'down' }],
    ['the loss of one machine', 1, { ...wanting, size: 2 }],
    ['a change long after', 900, wanting],
  ])('is not suspected after %s', (_, seconds, seen) => {
    const at = timeline();
    at(0, wanting);
    expect(at(seconds, seen).codes).not.toContain('SizePutBack');
  });
});

describe('for any history', () => {
  const rarely = fc.nat(4).map((n) => n === 0);
  const anyNode = fc.record({
    ready: rarely.map((no) => !no),
    draining: rarely,
    keep: rarely,
    awaited: rarely,
    pods: fc.constantFrom(0, 0, 0, 3),
  });
  const anyStep = fc.record({
    afterSeconds: fc.nat(100),
    nodes: fc.array(anyNode, { maxLength: 6 }),
    unfilled: fc.constantFrom(0, 0, 1),
    pods: fc.constantFrom(0, 0, 1, 30),
    refused: fc.nat(1),
    stale: rarely,
  });
  const anyPolicy = fc.record({
    minNodes: fc.nat(2),
    maxNodes: fc.integer({ min: 2, max: 5 }),
    holdMs: fc.constantFrom(0, 60_000),
    joinTimeoutMs: fc.constant(90_000),
  });

  async function forEachStep(check: (asked: ReturnType<typeof question>, nowMs: number) => void) {
    const property = fc.property(anyPolicy, fc.array(anyStep), (policy, steps) => {
      let state: Plain<NodeState> | undefined;
      let nowMs = 0;
      for (const { afterSeconds, unfilled, pods, refused, stale, ...step } of steps) {
        nowMs += afterSeconds * 1000;
        const nodes = step.nodes.map((fields, index) => node(`n${String(index)}`, fields));
        const asked = question(
          { nodes, size: nodes.length + unfilled, stale, waiting: [waiting(pods, {}, { refused })] },
          policy,
          state,
        );
        check(asked, nowMs);
        state = decideNodes(asked, nowMs).answer.state;
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 300 });
  }

  it('stays within bounds, and removes only idle, unmarked nodes on a fresh view', async () => {
    let removals = 0;
    await forEachStep((asked, nowMs) => {
      const { action, target } = decideNodes(asked, nowMs).answer;
      expect(target).toBeGreaterThanOrEqual(asked.policy!.minNodes);
      expect(target).toBeLessThanOrEqual(asked.policy!.maxNodes!);
      if (action?.type === PROVISION) expect(action.to).toBe(target);
      if (!action || action.to >= action.from) return;
      removals += 1;
      const going: Plain<PoolNode>[] = asked.observation!.nodes.filter(({ instance }) =>
        action.instances.includes(instance),
      );
      expect(asked.observation!.stale).toBe(false);
      expect(going.filter((each) => each.pods > 0 || each.keep || each.awaited)).toEqual([]);
      if (going.some((each) => each.ready)) expect(action.to).toBeGreaterThanOrEqual(target);
    });
    expect(removals).toBeGreaterThan(100);
  });

  it('gives the same answer and state until the time that it names', async () => {
    await forEachStep((asked, nowMs) => {
      const first = decideNodes(asked, nowMs);
      if (first.answer.action) return;
      const later = decideNodes({ ...asked, state: first.answer.state }, (first.askAgainAtMs ?? nowMs + 1e9) - 1);
      expect(later).toEqual(first);
    });
  });
});
