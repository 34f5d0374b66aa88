#!/usr/bin/env node
// The installed command. Unlike the bundle it also loads under an old Node, to say what is needed.

const NEEDED = 24;

/** The Node that building this package installed, if it was built on this machine. */
async function cachedNode() {
  const [{ existsSync, readdirSync }, { join }, { cacheDir }] = await Promise.all([
    import('node:fs'),
    import('node:path'),
    import('../toolchain/cache.js'),
  ]);
  const names = existsSync(cacheDir()) ? readdirSync(cacheDir()) : [];
  const name = names.find((one) => one.startsWith('node-') && existsSync(join(cacheDir(), one, '.complete')));
  return name && join(cacheDir(), name, 'bin/node');
}

/** @param {string} node */
async function runWith(node) {
  const [{ spawn }, { constants }, { fileURLToPath }] = await Promise.all([
    import('node:child_process'),
    import('node:os'),
    import('node:url'),
  ]);
  const child = spawn(node, [fileURLToPath(bundle), ...process.argv.slice(2)], { stdio: 'inherit' });
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  process.on('SIGHUP', () => child.kill('SIGHUP'));
  // A terminal's Ctrl-C reaches the child by itself, and a second SIGINT would cut its shutdown short.
  process.on('SIGINT', () => child.kill('SIGTERM'));
  child.on('error', refuse);
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}

function refuse() {
  console.error(`error: tideline needs Node ${NEEDED} or later, and this is Node ${process.versions.node}`);
  process.exitCode = 1;
}

const bundle = new URL('../../dist/tideline.js', import.meta.url);
if (parseInt(process.versions.node) >= NEEDED) await import(bundle.href);
else {
  const node = await cachedNode();
  if (node) await runWith(node);
  else refuse();
}
