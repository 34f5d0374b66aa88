// The manifests of docs/recipes.md decide as the page says.
import { readFileSync } from 'node:fs';
import { toReplicaPolicy, type Autoscaler } from '@tideline/api/autoscaler';
import { MINUTE, startTimeline } from '@tideline/scaling/testing';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { repoPath } from './stack/repository.ts';

const blocks = readFileSync(repoPath('docs/recipes.md'), 'utf8').matchAll(/^```yaml\n([^]*?)^```/gm);
const manifests = [...blocks].map(([, text]) => parse(text!) as Autoscaler);
const policyOf = (name: string) => toReplicaPolicy(manifests.find(({ metadata }) => metadata.name === name)!.spec);

it('grows on CPU at the pace of an HPA', () => {
  const timeline = startTimeline(policyOf('web'), 1);
  timeline.read({ cpu: { value: 14, pods: { measured: { count: 1, usage: 14, requests: 1 } } } }).wait(MINUTE);
  expect(timeline.changes).toEqual([
    [0, 5],
    [15, 10],
    [30, 20],
  ]);
});

it('follows a query, keeps more in office hours, and falls back', () => {
  const timeline = startTimeline(policyOf('api'), 2, Date.parse('2027-01-04T07:59:00+01:00'));
  timeline
    .read({ rate: 'empty' })
    .read({ rate: 500 })
    .wait(2 * MINUTE);
  expect(timeline.read({ rate: 'error' }).wait(10 * MINUTE).changes).toEqual([
    [0, 3],
    [60, 6],
    [180, 10],
  ]);
});
