// `npm start`: a local cluster on which a Redis backlog scales a Deployment and its nodes from zero and back.
import { createLiveView } from './live-view.ts';
import { startLocalStack, type LocalStack } from './local-stack.ts';
import { createPlainView } from './view.ts';
import { runWaves } from './waves.ts';

const usage = `Usage: npm start [-- --once]

Starts a local Kubernetes control plane, Redis, Jaeger and Tideline, and sends waves of messages until Ctrl-C.

  --once  send one wave, and exit 0 when it is handled and the replicas and nodes are back at zero`;

const args = process.argv.slice(2);
if (args.includes('--help') || args.includes('-h')) {
  console.log(usage);
  process.exit(0);
}
const unknown = args.find((arg) => arg !== '--once');
if (unknown !== undefined) {
  console.error(`unknown argument ${unknown}\n\n${usage}`);
  process.exit(2);
}
const once = args.includes('--once');

const isLive = process.stdout.isTTY && process.env.TERM !== 'dumb';
const view = isLive ? createLiveView(process.stdout) : createPlainView(process.stdout);
const interrupted = new Promise<void>((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  process.stdout.on('error', () => resolve());
});
let stack: LocalStack | undefined;

async function play(): Promise<void> {
  stack = await startLocalStack((line) => view.say(line));
  view.say('');
  for (const [label, link] of Object.entries(stack.links)) view.say(`  ${label.padEnd(11)} ${link}`);
  if (!once) view.say('\nCtrl-C stops everything.');
  await runWaves(stack, view, { once });
}

try {
  // A single wave that was cut short has shown nothing.
  await Promise.race([play(), interrupted.then(() => (process.exitCode = once ? 130 : 0))]);
  view.close();
} catch (error) {
  view.close();
  console.error(`tideline: ${(error as Error).message}`);
  process.exitCode = 1;
}
await stack?.stop();
process.exit();
