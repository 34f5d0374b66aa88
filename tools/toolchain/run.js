import { spawn } from 'node:child_process';

/**
 * Progress goes to standard error: standard output belongs to the command that the user asked for.
 * @param {string} message
 */
export function progress(message) {
  process.stderr.write(`tideline: ${message}\n`);
}

/**
 * Runs a set-up step. Its output is shown only if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {{ cwd?: string, env?: NodeJS.ProcessEnv, label?: string }} [options] with a label, slow steps report progress
 * @returns {Promise<string>} what it printed
 */
export function run(command, args, { cwd, env, label } = {}) {
  return new Promise((resolve, reject) => {
    const startedMs = Date.now();
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
    const ticker = setInterval(() => {
      if (label) progress(`still ${label} (${Math.round((Date.now() - startedMs) / 1000)} s)`);
    }, 10_000);
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    child.stderr.on('data', (chunk) => (output += chunk));
    child.on('error', reject);
    child.on('close', (code) => {
      clearInterval(ticker);
      if (code === 0) resolve(output);
      else reject(new Error(`${command} ${args.join(' ')} failed:\n${output.slice(-3000).trim()}`));
    });
  });
}
