import { runProcess, startProcess, type Process, type ProcessOptions, type Result } from './process.ts';
import { repoPath } from './repository.ts';

/** The CLI's entry point: the source, or with TIDELINE_TEST_BUNDLE=1 the bundle that users run. */
export function cliEntry(): string {
  return repoPath(process.env.TIDELINE_TEST_BUNDLE === '1' ? 'dist/tideline.js' : 'services/cli/src/main.ts');
}

/** Runs `tideline` to its end. It sees no cluster unless `env` has a KUBECONFIG. */
export function runCli(args: string[], options?: ProcessOptions): Promise<Result> {
  return runProcess(process.execPath, [cliEntry(), ...args], options);
}

/** Starts a `tideline` command that keeps running. */
export function startCli(args: string[], options?: ProcessOptions): Process {
  return startProcess(process.execPath, [cliEntry(), ...args], options);
}
