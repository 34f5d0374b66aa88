import { startProcess, type Exit, type Process, type ProcessOptions } from './process.ts';

/** A process that can be stopped and started again with the same arguments, and so on the same ports. */
export interface Server {
  /** The current process, or the last one. */
  readonly process: Process;
  /** The output of every run so far. */
  log(): string;
  /** Resolves once it is ready. Does nothing while it runs. */
  start(): Promise<void>;
  stop(): Promise<Exit>;
  kill(): Promise<Exit>;
  /** Stops it, if it runs, and starts it. */
  restart(): Promise<void>;
  freeze(): void;
  resume(): void;
}

export interface ServerOptions extends ProcessOptions {
  /** Polled until it neither throws nor returns `false`. */
  ready: (process: Process) => unknown;
}

export async function startServer(command: string, args: string[], options: ServerOptions): Promise<Server> {
  let current = startProcess(command, args, options);
  let earlierLog = '';

  async function becomeReady(): Promise<void> {
    try {
      await current.waitUntil(() => options.ready(current));
    } catch (error) {
      await current.kill();
      throw error;
    }
  }

  async function start(): Promise<void> {
    if (current.isRunning()) return;
    earlierLog = (earlierLog + current.log()).slice(-(1 << 20));
    current = startProcess(command, args, options);
    await becomeReady();
  }

  await becomeReady();
  return {
    get process() {
      return current;
    },
    log: () => earlierLog + current.log(),
    start,
    stop: () => current.stop(),
    kill: () => current.kill(),
    restart: () => current.stop().then(start),
    freeze: () => current.freeze(),
    resume: () => current.resume(),
  };
}

/** Whether a GET of `url` succeeds. */
export async function answersOk(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}
