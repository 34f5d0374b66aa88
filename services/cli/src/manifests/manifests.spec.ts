import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { parseManifests, readManifests } from './index.ts';

const parse = (text: string) => parseManifests(Buffer.from(text), 'in.yaml');
const TWO = '# note\nkind: A\nspec:\n  list:\n    - x: 1\n    - x: 2\n---\n---\nkind: B\n';

describe('parseManifests', () => {
  it.each([
    ['plain', Buffer.from(TWO)],
    ['BOM and CRLF', Buffer.from(`\uFEFF${TWO.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', Buffer.from(`\uFEFF${TWO}`, 'utf16le')],
  ])('reads %s text, with positions', (_name, bytes) => {
    const { manifests, errors } = parseManifests(bytes, 'in.yaml');
    expect(errors).toEqual([]);
    expect(manifests.map(({ object }) => object.kind)).toEqual(['A', 'B']);
    expect(manifests[0]!.locate(['spec', 'list', 1, 'x'])).toBe('in.yaml:6:7');
    expect(manifests[0]!.locate(['spec', 'absent', 'deeper'])).toBe('in.yaml:3:1');
    expect(manifests[1]!.locate()).toBe('in.yaml:9:1');
  });

  it('unwraps lists, in YAML and JSON', () => {
    expect(parse('kind: List\nitems:\n- kind: A\n- kind: B\n').manifests[1]!.locate(['kind'])).toBe('in.yaml:4:3');
    const typed = JSON.stringify({ apiVersion: 'v1', kind: 'PodList', items: [{ spec: {} }] }, undefined, '\t');
    expect(parse(typed).manifests[0]!.object).toEqual({ apiVersion: 'v1', kind: 'Pod', spec: {} });
  });

  it('reads scalars as kubectl does', () => {
    const { object } = parse('kind: A\nmode: 0644\nflag: yes\nat: 2027-01-01T10:00:00Z\ntime: 12:30\n<<: {a: 1}')
      .manifests[0]!;
    expect(object).toEqual({ kind: 'A', mode: 420, flag: true, at: '2027-01-01T10:00:00Z', time: '12:30', a: 1 });
  });

  it.each([
    ['kind: A\nkind: B', /^in.yaml:2:1: .*unique/],
    ['just words', /^in.yaml:1:1: .*no kind/],
    ['kind: A\nx: &x [*x]', /nested|alias/],
    [`kind: A\nx: ${'['.repeat(200)}${']'.repeat(200)}`, /nested/],
    [
      `kind: A\na0: &a0 [x]\n${[1, 2, 3, 4, 5, 6].map((n) => `a${n}: &a${n} [${`*a${n - 1},`.repeat(9)}]`).join('\n')}`,
      /alias/,
    ],
  ])('refuses a bad document and keeps the next: %#', (text, message) => {
    const { manifests, errors } = parse(`${text}\n---\nkind: Good`);
    expect(errors).toEqual([expect.stringMatching(message)]);
    expect(manifests.map(({ object }) => object.kind)).toEqual(['Good']);
  });
});

it('names an input that is missing or too large', async () => {
  const stdin = Readable.from([Buffer.alloc(17 * 2 ** 20)]);
  expect((await readManifests(['no-such.yaml', '-'], { stdin })).errors).toEqual([
    'no-such.yaml: there is no such file',
    'standard input: it is larger than the limit of 16 MiB',
  ]);
});
