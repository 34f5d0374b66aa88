import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { eventually, type WaitOptions } from './eventually.ts';
import { lastWill } from './last-will.ts';

export type Env = Record<string, string | undefined>;

export interface ProcessOptions {
  /** Added to our own environment, less the variables that could point a child at someone's real systems. */
  env?: Env;
  cwd?: string;
  uid?: number;
  gid?: number;
  /** Written to standard input, which is then closed. Without it, standard input stays open. */
  input?: string | Buffer;
  /** Gets the output of both streams as it arrives. */
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Process {
  pid: number;
  exited: Promise<Exit>;
  isRunning(): boolean;
  /** The last megabyte or so of both streams. */
  log(): string;
  /** Like `eventually`, but gives up as soon as the process exits, and shows its log. */
  waitUntil(check: () => unknown, options?: WaitOptions): Promise<void>;
  /** Signals the process and its children. */
  signal(signal: NodeJS.Signals): void;
  /** SIGTERM, then SIGKILL after `graceMs` (default 15 s). */
  stop(graceMs?: number): Promise<Exit>;
  kill(): Promise<Exit>;
  freeze(): void;
  resume(): void;
}

const logLimit = 1 << 20;
const ambient = /^(KUBERNETES_|OTEL_|ETCD_|TIDELINE_(?!TEST_|CACHE_DIR))|^(https?|all)_proxy$/i;

function childEnv(env: Env = {}): Env {
  const inherited = Object.entries(process.env).filter(([name]) => !ambient.test(name));
  return { ...Object.fromEntries(inherited), KUBECONFIG: '/dev/null', ...env };
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // It has just exited.
  }
}

/** Starts a program in a process group of its own, which dies with this process however that ends. */
export function startProcess(command: string, args: string[] = [], options: ProcessOptions = {}): Process {
  const { cwd, uid, gid, input, onOutput } = options;
  const child = spawn(command, args, { cwd, uid, gid, env: childEnv(options.env), detached: true });
  child.on('error', () => undefined);
  const { pid } = child;
  if (pid === undefined) throw new Error(`cannot start ${command}: it is missing, or not executable by this user`);
  child.on('exit', lastWill('kill -s KILL -- "-$1"', String(pid)));
  child.stdin.on('error', () => undefined);
  if (input !== undefined) child.stdin.end(input);

  let log = '';
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      log = (log.length > 2 * logLimit ? log.slice(-logLimit) : log) + text;
      onOutput?.(text, stream);
    });
  }
  const exited = new Promise<Exit>((resolve) => {
    child.on('close', (code, signal) => resolve({ code, signal }));
    // A daemon that it left behind may hold the pipes open.
    child.on('exit', (code, signal) => setTimeout(resolve, 5000, { code, signal }).unref());
  });
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  const signal = (name: NodeJS.Signals): void => {
    if (isRunning()) signalGroup(pid, name);
  };

  return {
    pid,
    exited,
    isRunning,
    signal,
    log: () => log,
    freeze: () => signal('SIGSTOP'),
    resume: () => signal('SIGCONT'),
    kill() {
      signal('SIGKILL');
      return exited;
    },
    stop(graceMs = 15_000) {
      child.kill('SIGTERM');
      signal('SIGCONT');
      const timer = setTimeout(signal, graceMs, 'SIGKILL');
      return exited.finally(() => clearTimeout(timer));
    },
    async waitUntil(check, wait) {
      try {
        await eventually(() => !isRunning() || check(), { timeoutMs: 150_000, ...wait });
      } catch (cause) {
        throw new Error(`gave up waiting for ${basename(command)}:\n${log.slice(-4000)}`, { cause });
      }
      if (isRunning()) return;
      await exited;
      throw new Error(`${basename(command)} exited:\n${log.slice(-4000)}`);
    },
  };
}

export interface Result extends Exit {
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. A failure is a result, not an error. */
export async function runProcess(command: string, args: string[], options: ProcessOptions = {}): Promise<Result> {
  const output = { stdout: '', stderr: '' };
  const { exited } = startProcess(command, args, {
    ...options,
    input: options.input ?? '',
    onOutput: (text, stream) => (output[stream] += text),
  });
  return { ...(await exited), ...output };
}
