import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAuthority } from '@tideline/rpc/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createWorkload } from '../autoscalers/index.ts';
import { launchBrowser, startLargeObserver, visit } from '../console/index.ts';
import { startSimulatedProvider } from '../node-provider/index.ts';
import * as stack from '../stack/index.ts';

const noBrowser = await stack.lacksTool('chromium');
let browser;

beforeAll(async () => {
  if (!noBrowser) browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function open(web, query = '', options = {}) {
  const { page, mishaps } = await visit(browser, `http://${web.address}/${query}`, options);
  onTestFinished(async () => {
    await page.close();
    expect(mishaps).toEqual([]);
  });
  return page;
}

const textOf = (locator) => expect.poll(async () => (await locator.allInnerTexts()).join('\n').replace(/\s+/g, ' '));
const card = (page, name) => page.getByRole('region', { name });
const listed = (page) => expect.poll(() => page.locator('[role=option] strong').allInnerTexts());

describe.skipIf(noBrowser)('on a cluster, under TLS', () => {
  let cluster, kubelet, redis, jaeger, tideline, web;

  beforeAll(async () => {
    const authority = await createAuthority('console-test');
    const [tlsDir, files] = [stack.tempDir('tls'), authority.issue('tideline-observer')];
    for (const [from, to] of [
      [files.certFile, 'tls.crt'],
      [files.keyFile, 'tls.key'],
      [files.caFile, 'ca.crt'],
    ])
      copyFileSync(from, join(tlsDir, to));
    [cluster, redis, jaeger] = await Promise.all([
      stack.startCluster({ controllerManager: true, scheduler: true, crds: ['deploy/crds', 'deploy/keda-crds'] }),
      stack.startRedis(),
      stack.startJaeger(),
    ]);
    kubelet = await stack.startKubelet(cluster);
    tideline = await stack.startTideline({
      cluster,
      args: ['--tls-dir', tlsDir, '--keda', 'shadow', '--history', join(stack.tempDir('history'), 'history.db')],
      env: jaeger.env,
    });
    const observer = ['--observer', `tls://${tideline.observer.address}`, '--observer-ca', authority.caFile];
    web = await stack.startService('console', { args: [...observer, '--jaeger-url', `${jaeger.url}/`] });
  });
  afterAll(async () => {
    await Promise.all([web?.stop(), tideline?.kill(), kubelet?.stop()]);
    await Promise.all([cluster?.stop(), redis?.kill(), jaeger?.kill()]);
  });

  const behindProxy = (query) => open(web, query, { extraHTTPHeaders: { authorization: `Bearer ${cluster.token}` } });

  test('follows a workload live, says what holds it, and links each decision to its trace', async () => {
    const namespace = await cluster.newNamespace();
    const mailer = await createWorkload(namespace, redis, { spec: { scaleDown: { window: '10m' } } });
    const page = await behindProxy(`?namespace=${namespace.name}`);
    await page.getByRole('option', { name: /mailer/ }).click();
    await textOf(card(page, 'Chart')).toMatch(/queue redis 0 .*ready 0 wanted 0/);

    await mailer.setBacklog(15);
    await textOf(card(page, 'Chart')).toMatch(/queue redis 15 .*ready 3 wanted 3/);
    await textOf(page.getByRole('option')).toContain('3 / 3');

    const decision = card(page, 'Decisions').getByRole('listitem').filter({ hasText: '0 → 3' });
    await textOf(decision).toContain('15');
    const [home, traceId] = (await decision.getByRole('link', { name: 'Trace' }).getAttribute('href')).split('/trace/');
    expect(home).toBe(jaeger.url);
    await stack.eventually(async () => expect((await jaeger.trace(traceId)).spans.length).toBeGreaterThan(0));

    await mailer.setBacklog(5);
    await textOf(card(page, 'Why 3 replicas')).toMatch(/Until \d\d:\d\d:\d\d, in (9|10) min/);
    await card(page, 'Chart').getByRole('group').press('ArrowLeft');
    await textOf(card(page, 'Chart')).toMatch(/At \d\d:\d\d:\d\d/);

    await namespace.delete('Autoscaler', 'mailer');
    await textOf(page.getByRole('main')).toContain('This policy does not exist');
    await page.getByRole('link', { name: 'Show its past' }).click();
    await decision.getByRole('link').first().click();
    const shared = await behindProxy(new URL(page.url()).search);
    await textOf(shared.getByRole('main')).toMatch(/As it stood at .* Why 3 replicas .*queue is 15/);
    await shared.getByRole('link', { name: '30d' }).click();
    await textOf(card(shared, 'Decisions')).toContain('0 → 3');

    await shared.getByRole('link', { name: 'Savings' }).click();
    await textOf(card(shared, 'By policy')).toMatch(/mailer .* 3 [\d.]+ of [\d.]+ \d+%/);
    await page.keyboard.press('Escape');
    await textOf(page.getByRole('main')).toContain(
      `Nothing matches This looks only in the namespace "${namespace.name}"`,
    );
  });

  test('has a page for budgets, pipelines, sleep schedules and the gateway, and words for what does not scale', async () => {
    const namespace = await cluster.newNamespace();
    const own = (kind, name, spec) =>
      namespace.apply({ apiVersion: 'tideline.dev/v1alpha1', kind, metadata: { name }, spec });
    const none = { matchLabels: { none: 'such' } };
    await createWorkload(namespace, redis, { name: 'fetch', backlog: 5 });
    await createWorkload(namespace, redis, { name: 'resize', spec: { upstream: [{ name: 'fetch' }] } });
    await createWorkload(namespace, redis, { name: 'trial', backlog: 20, spec: { dryRun: true } });
    await namespace.apply(stack.deployment('large', 0, { nodeSelector: { no: 'such' } }));
    await createWorkload(namespace, redis, { name: 'large', replicas: 'none', backlog: 5 });
    await createWorkload(namespace, redis, {
      name: 'web',
      spec: { signals: [{ name: 'web', requests: { service: 'web' }, perReplica: 5 }] },
    });
    await own('Budget', 'gpus', { limits: { replicas: 8 }, members: [{ selector: none }] });
    await own('SleepSchedule', 'nights', {
      selector: none,
      schedules: [{ cron: { start: '0 20 * * *', end: '0 7 * * *' } }],
    });
    const signals = [{ name: 'mail', redis: { address: redis.address, key: namespace.name }, perReplica: 5 }];
    await own('Worker', 'sender', {
      template: { spec: { containers: [{ name: 'main', image: 'app' }] } },
      autoscale: { maxReplicas: 7, signals },
    });

    const page = await behindProxy(`?namespace=${namespace.name}`);
    await textOf(card(page, 'Dry runs')).toMatch(/trial .*A dry run, which changes nothing: queue is 20/);
    await textOf(card(page, 'Needs attention')).toMatch(/large .*pods cannot be scheduled/);
    for (const [tab, region, words] of [
      ['Budgets', 'Each budget', /gpus/],
      ['Pipelines', 'fetch to resize', /fetch .* resize \S+ fetch/],
      ['Sleep', 'Each schedule', /nights/],
      ['Gateway', 'Behind the gateway', /web/],
    ]) {
      await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: tab }).click();
      await textOf(card(page, region)).toMatch(words);
    }
    const worker = await behindProxy(`?policy=Worker/${namespace.name}/sender`);
    await textOf(worker.getByRole('main')).toMatch(
      /through its Autoscaler .*Bounds 0 to 7 .*no signal is active.* mail redis 0/,
    );
  });

  test('says why a policy fails', async () => {
    const namespace = await cluster.newNamespace();
    await redis.client.set(`${namespace.name}:mailer`, 'not a list');
    const mailer = await createWorkload(namespace, redis);
    const { message } = await mailer.untilCondition('Ready', 'False');
    const page = await behindProxy(`?namespace=${namespace.name}&state=failing`);
    await textOf(card(page, 'Needs attention')).toContain(message);
    await card(page, 'Needs attention').getByRole('link', { name: 'mailer' }).click();
    await textOf(page.locator('.alert')).toContain(message);
    await textOf(card(page, 'Chart')).toContain('redis –');
  });

  test("shows a budget's members, with what each wants and has", async () => {
    const namespace = await cluster.newNamespace();
    const spec = { limits: { replicas: 2 }, members: [{}] };
    await namespace.apply({ apiVersion: 'tideline.dev/v1alpha1', kind: 'Budget', metadata: { name: 'shared' }, spec });
    await createWorkload(namespace, redis, { backlog: 25 });
    const page = await behindProxy(`?namespace=${namespace.name}`);
    await page.getByRole('option', { name: /shared/ }).click();
    await textOf(card(page, 'Limits')).toContain('replicas 2 2 5');
    await textOf(card(page, 'Members')).toMatch(/mailer ?Autoscaler in \S+ 5 2 2 Weighted/);
  });

  test("shows a pool's nodes", async () => {
    const provider = await startSimulatedProvider(kubelet);
    onTestFinished(() => provider.stop());
    provider.addGroup('batch');
    const externalGrpc = { address: provider.address, nodeGroup: 'batch' };
    await cluster.apply({
      apiVersion: 'tideline.dev/v1alpha1',
      kind: 'NodeScaler',
      metadata: { name: 'batch' },
      spec: { minNodes: 2, podsPerNode: 8, provider: { externalGrpc } },
    });
    const page = await behindProxy('?view=nodes');
    await listed(page).toEqual(['batch']);
    await card(page, 'Pools').getByRole('link', { name: 'batch' }).click();
    await expect
      .poll(() =>
        card(page, 'Nodes')
          .getByRole('row', { name: /\bReady/ })
          .count(),
      )
      .toBe(2);
    const added = (await cluster.list('Node')).map(({ metadata }) => metadata.name).filter((name) => name !== 'node-1');
    expect(added).toHaveLength(2);
    for (const name of added) await textOf(card(page, 'Nodes')).toContain(name);
  });

  test('shows what Tideline would do with a ScaledObject, until KEDA does the same', async () => {
    const namespace = await cluster.newNamespace();
    await redis.client.rpush(namespace.name, 'first', 'second', 'third');
    const metadata = { address: redis.address, listName: namespace.name, listLength: '1' };
    await namespace.apply(stack.deployment('mailer', 1));
    await namespace.apply({
      apiVersion: 'keda.sh/v1alpha1',
      kind: 'ScaledObject',
      metadata: { name: 'mailer' },
      spec: { scaleTargetRef: { name: 'mailer' }, triggers: [{ type: 'redis', metadata }] },
    });
    const page = await behindProxy('?view=shadow');
    await textOf(page.getByRole('option')).toMatch(/mailer 1 vs 3 .*Differs/);
    await page.getByRole('option').click();
    await namespace.patch('Deployment', 'mailer', { spec: { replicas: 3 } });
    await textOf(card(page, 'Beside KEDA')).toMatch(/KEDA has 3 Tideline would have 3 .*1 of 1 .*They agree now/);
  });

  test('shows a viewer only what Kubernetes lets them see', async () => {
    const [own, other] = [await cluster.newNamespace(), await cluster.newNamespace()];
    await createWorkload(own, redis, { name: 'ours' });
    await createWorkload(other, redis, { name: 'theirs' });
    const { token } = await own.serviceAccount('viewer');
    await own.kubectl(['create', 'role', 'viewer', '--verb=get,list', '--resource=autoscalers.tideline.dev']);
    await own.kubectl(['create', 'rolebinding', 'viewer', '--role=viewer', `--serviceaccount=${own.name}:viewer`]);

    // An administrator's replies are fresh in the console's memory throughout.
    const theirs = `?namespace=${other.name}&policy=Autoscaler/${other.name}/theirs`;
    await textOf(card(await behindProxy(theirs), 'Signals')).toContain('queue');

    const page = await open(web);
    const signIn = async (text) => {
      await page.getByLabel('Kubernetes token').fill(text);
      await page.keyboard.press('Enter');
    };
    await signIn('not-a-token');
    await textOf(page.getByRole('alert')).toContain('does not accept this token');
    await signIn(` ${token} `);
    await page.getByRole('heading', { name: 'Choose a namespace' }).waitFor();
    await page.getByLabel('Namespace').fill(own.name);
    await page.keyboard.press('Enter');
    await listed(page).toEqual(['ours']);

    await page.goto(`http://${web.address}/${theirs}`);
    await textOf(page.getByRole('main')).toMatch(/You may not see this.*right to get autoscalers/);
    await textOf(page.getByRole('complementary')).toMatch(/You may not see this.*right to list autoscalers/);

    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Kubernetes token').waitFor();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
    expect(web.log()).not.toContain(token);
  });
});

describe.skipIf(noBrowser)('with 5,000 policies', () => {
  let observer, web;

  beforeAll(async () => {
    observer = await startLargeObserver(5000);
    web = await stack.startService('console', { args: ['--observer', observer.address] });
  });
  afterAll(() => Promise.all([web?.stop(), observer?.stop()]));

  const selected = (page) => page.getByRole('option', { selected: true });

  test('keeps only the rows in sight, and works by keyboard and by link', async () => {
    const page = await open(web);
    await textOf(page.getByRole('navigation', { name: 'States' })).toContain('All 5,000');
    await page.getByRole('listbox').evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await listed(page).toContain('service-2500');
    expect(await page.locator('[role=option]').count()).toBeLessThan(30);

    await page.getByRole('listbox').focus();
    for (const key of ['End', 'k']) await page.keyboard.press(key);
    await textOf(selected(page)).toContain('service-4998');

    await page.keyboard.press('/');
    await page.keyboard.type('TEAM-12 service-123');
    await listed(page).toHaveLength(10);
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await textOf(page.locator('main:focus h1')).toBe('service-1231');

    const shared = await open(web, new URL(page.url()).search);
    await textOf(selected(shared)).toContain('service-1231');
    expect(await shared.getByLabel('Search').inputValue()).toBe('TEAM-12 service-123');
    await shared.keyboard.press('Escape');
    await textOf(shared.locator('h1')).toBe('Overview');
    await shared.goBack();
    await textOf(shared.locator('h1')).toBe('service-1231');
    await shared.getByLabel('Search').fill('no such thing');
    await shared.getByRole('link', { name: 'Clear the filters' }).click();
    await expect.poll(() => selected(shared).count()).toBe(1);
    expect(await shared.getByLabel('Search').inputValue()).toBe('');
  });

  test('scrolls a shared page with the arrow keys, and goes Back to it after stepping on', async () => {
    const page = await open(web, '?policy=Autoscaler/team-01/service-0101', { viewport: { width: 1100, height: 500 } });
    await textOf(card(page, 'Chart')).toContain('Sampled while this page is open');
    for (const key of ['ArrowDown', 'PageDown']) await page.keyboard.press(key);
    await expect.poll(() => page.getByRole('main').evaluate((main) => main.scrollTop)).toBeGreaterThan(200);
    await textOf(selected(page)).toContain('service-0101');
    for (const key of ['j', 'j']) await page.keyboard.press(key);
    await textOf(page.locator('h1')).toBe('service-0103');
    await page.goBack();
    await textOf(page.locator('h1')).toBe('service-0101');
  });

  test('finds policies by source and state, and tells no match from no policies', async () => {
    observer.views[8].latest.reasons[0].endsAtMs = Date.now() + 3_600_000;
    Object.assign(observer.views[9].conditions[0], { status: 'False', reason: 'SourceUnreachable' });
    observer.views[3].signals[0].source = 'kafka';
    await web.restart();
    const page = await open(web, '?namespace=team-00&state=holding');
    await listed(page).toEqual(['service-0008']);
    await page.getByRole('link', { name: /^All/ }).click();
    for (const [words, found] of [
      ['KAFKA', 'service-0003'],
      ['redis failing', 'service-0009'],
    ]) {
      await page.getByLabel('Search').fill(words);
      await listed(page).toEqual([found]);
    }
    await page.getByLabel('Namespace').fill('taem-00');
    await page.keyboard.press('Enter');
    await page.getByRole('main').getByRole('link', { name: 'Clear the filters' }).click();
    await textOf(page.getByRole('navigation', { name: 'States' })).toContain('All 5,000');
    expect([new URL(page.url()).search, await page.getByLabel('Namespace').inputValue()]).toEqual(['', '']);
  });

  test('has the overview, whole messages and its place in the list on a phone', async () => {
    const long = 'a long message that has to wrap '.repeat(6);
    Object.assign(observer.views[9].conditions[0], { status: 'False', reason: 'SourceUnreachable', message: long });
    await web.restart();
    const page = await open(web, '', { viewport: { width: 390, height: 780 } });
    const message = await card(page, 'Needs attention').getByText('a long message').boundingBox();
    expect([message.x >= 0, message.x + message.width <= 390, message.height > 50]).toEqual([true, true, true]);
    await page.getByRole('link', { name: 'List' }).click();
    await page.getByRole('listbox').evaluate((list) => list.scrollTo(0, 56 * 3000));
    await page.getByRole('option', { name: /service-3002/ }).click();
    await page.getByRole('link', { name: 'Back', exact: true }).click();
    await page.getByRole('listbox').waitFor();
    expect(await page.getByRole('listbox').evaluate((list) => list.scrollTop)).toBe(56 * 3000);
  });

  test('sums up where Tideline and KEDA differ', async () => {
    const conditions = [{ type: 'Ready', status: 'False', reason: 'Unsupported', message: 'no such trigger' }];
    Object.assign(observer.views[50], { conditions, shadow: undefined });
    await web.restart();
    const page = await open(web);
    await page.keyboard.press('3');
    await textOf(page.getByRole('main')).toContain('Compared 99 Differ now 50');
    await textOf(card(page, 'Needs attention')).toMatch(/service-0050 .*no such trigger/);
    await card(page, 'Differences').getByRole('link', { name: 'service-0100' }).click();
    await textOf(card(page, 'Beside KEDA')).toMatch(/KEDA has 2 Tideline would have 5 .*3 of 4 .*14 s/);
  });

  test("shows a user's markup as text, and follows the system's theme", async () => {
    const markup = '<img src="x"><b>bold</b> &amp;';
    observer.views[1].latest.reasons[0].message = markup;
    const page = await open(web, '?namespace=team-00&policy=Autoscaler/team-00/service-0001');
    await textOf(card(page, 'Decisions')).toContain(markup);
    expect(await page.locator('main img').count()).toBe(0);

    const redness = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    expect(await redness()).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await redness()).toBeLessThan(50);
  });

  test('says when the connection is lost or policies are missing, and recovers', async () => {
    const page = await open(web, '?namespace=team-01&policy=Autoscaler/team-01/service-0101');
    await listed(page).toContain('service-0101');
    await web.stop();
    await textOf(page.getByRole('alert')).toContain('The console does not answer');
    await listed(page).toContain('service-0101');

    observer.unreachableObservers.push('observer-b');
    await web.start();
    await textOf(page.getByRole('alert')).toContain('1 observer did not answer: observer-b');
    observer.unreachableObservers.pop();
    await textOf(page.locator('.connection, [role=alert]')).toBe('Live');
  });

  test('asks once for a crowd of viewers, and sends no token in plain text', async () => {
    await web.restart();
    observer.listCalls.length = 0;
    const ask = (viewer) =>
      fetch(`http://${web.address}/api/policies`, { headers: { authorization: `Bearer viewer-${viewer}` } });
    const replies = await Promise.all(Array.from({ length: 20 }, async (_, viewer) => (await ask(viewer)).json()));
    expect(replies.map(({ rows }) => rows.length)).toEqual(Array(20).fill(5000));
    // One listing is ten pages. On a slow machine, late arrivals may start another.
    expect(observer.listCalls.length).toBeLessThanOrEqual(30);
    expect(new Set(observer.listCalls)).toEqual(new Set([undefined]));
  });
});

test.each([
  [['--jaeger-url', 'jaeger:16686'], 2, 'Write a URL'],
  [['--observer-ca', 'ca.crt'], 2, 'write --observer tls://127.0.0.1:7401'],
  [['--allow-host', 'https://tideline.example.com'], 2, 'write only a host name'],
  [['--host', '0.0.0.0', '--port', '0'], 1, 'without TLS'],
])('refuses %j', async (args, status, words) => {
  const { code, stderr } = await stack.runCli(['console', ...args]);
  expect(stderr).toContain(words);
  expect(code).toBe(status);
});
