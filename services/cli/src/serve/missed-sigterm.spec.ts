import { runProcess } from '@tideline/test/stack';
import { expect, it } from 'vitest';

const AS_FIRST_PROCESS = ['--user', '--map-root-user', '--pid', '--fork', '--mount-proc'];
const unavailable = await runProcess('sh', ['-c', `unshare ${AS_FIRST_PROCESS.join(' ')} true`]).then(
  ({ code }) => code !== 0,
);

it.skipIf(unavailable)("notices a SIGTERM that a container's first process has survived", async () => {
  const script = `
    const { missedSigterm } = await import(${JSON.stringify(import.meta.url.replace('.spec', ''))});
    const before = missedSigterm();
    process.kill(process.pid, 'SIGTERM');
    setTimeout(() => console.log(before, missedSigterm()), 100);`;
  const { stdout } = await runProcess(
    'unshare',
    [...AS_FIRST_PROCESS, process.execPath, '--input-type=module', '-e', script],
    { env: { FORCE_COLOR: '0' } },
  );
  expect(stdout.trim()).toBe('false true');
});
