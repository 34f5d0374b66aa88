import { copyFileSync, mkdtempSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DeciderService } from '@tideline/contracts/decider';
import { consistently, eventually, freePort, tempDir } from '@tideline/test/stack';
import { expect, it } from 'vitest';
import { implement, requirePeer, type TlsFiles } from './index.ts';
import { createAuthority } from './testing/authority.ts';
import { dial, serve } from './testing/endpoints.ts';

const [ours, theirs] = [await createAuthority('ours'), await createAuthority('theirs')];
const [serverTls, observerTls] = [ours.issue('tideline-decider'), ours.issue('tideline-observer')];
const serverName = 'tideline-decider';

const naming = (guard?) =>
  implement(DeciderService, { decide: (_, { peer }) => ({ answers: peer?.names.map((id) => ({ id })) }) }, { guard });
const ask = (address: string, tls, name = serverName) =>
  dial(DeciderService, { address, tls, serverName: name }).decide({});

/** Files that change as those of a mounted Secret do: all at once, by the swap of a symbolic link. */
function mountSecret(first: TlsFiles) {
  const dir = tempDir('secret');
  const files = { caFile: join(dir, 'data/ca'), certFile: join(dir, 'data/cert'), keyFile: join(dir, 'data/key') };
  function update({ certFile, keyFile, caFile }: TlsFiles, ...moreCas: string[]) {
    const version = mkdtempSync(join(dir, 'version-'));
    copyFileSync(certFile, join(version, 'cert'));
    copyFileSync(keyFile, join(version, 'key'));
    writeFileSync(join(version, 'ca'), [...moreCas, caFile].map((path) => readFileSync(path, 'utf8')).join(''));
    symlinkSync(version, join(dir, 'next'));
    renameSync(join(dir, 'next'), join(dir, 'data'));
  }
  update(first);
  return { files, update };
}

it('admits only the named peer, with a certificate of our CA', async () => {
  const { address } = await serve(naming(requirePeer('tideline-observer')), { tls: serverTls });
  expect((await ask(address, observerTls)).answers).toMatchObject([{ id: 'tideline-observer' }]);
  await expect(ask(address, ours.issue('tideline-actuator'))).rejects.toMatchObject({ code: 'PermissionDenied' });
  await expect(ask(address, { caFile: ours.caFile })).rejects.toMatchObject({ code: 'Unauthenticated' });
  const forged = { ...theirs.issue('tideline-observer'), caFile: ours.caFile };
  await expect(ask(address, forged)).rejects.toThrow(/needs a client certificate|Connection dropped/);
  await expect(ask(address, undefined)).rejects.toMatchObject({ code: 'Unavailable' });
});

it('admits nobody by certificate when there is no TLS', async () => {
  const { address } = await serve(naming(requirePeer('tideline-observer')));
  await expect(ask(address, undefined)).rejects.toMatchObject({ code: 'Unauthenticated' });
});

it("verifies the server's name and CA, unless told not to", async () => {
  const { address } = await serve(naming(), { tls: serverTls });
  const ca = readFileSync(ours.caFile, 'utf8');
  expect((await ask(address, { ca })).answers).toEqual([]);
  await expect(ask(address, { ca }, 'tideline-actuator')).rejects.toThrow('does not match');
  await expect(ask(address, { ca }, '')).rejects.toThrow('does not match');
  await expect(ask(address, { caFile: theirs.caFile })).rejects.toThrow('certificate');
  expect((await ask(address, { insecureSkipVerify: true }, '')).answers).toEqual([]);
});

it('follows a change of CA on the server, and survives files that do not belong together', async () => {
  const secret = mountSecret(serverTls);
  const { address } = await serve(naming(requirePeer('tideline-observer')), { tls: secret.files });
  secret.update({ ...serverTls, keyFile: observerTls.keyFile });
  await consistently(() => ask(address, observerTls), 1300);

  secret.update(theirs.issue(serverName), ours.caFile);
  const renewed = theirs.issue('tideline-observer');
  await eventually(() => ask(address, renewed));
  expect((await ask(address, { ...observerTls, caFile: theirs.caFile })).answers).toHaveLength(1);
});

it("uses the client's renewed files for its next connection", async () => {
  const [port, secret] = [await freePort(), mountSecret(observerTls)];
  const first = await serve(naming(), { tls: serverTls, port });
  const client = dial(DeciderService, { address: first.address, tls: secret.files, serverName });
  await client.decide({});
  await first.shutdown();
  await serve(naming(), { tls: theirs.issue(serverName), port });
  secret.update(theirs.issue('renewed'));
  expect((await eventually(() => client.decide({}))).answers).toMatchObject([{ id: 'renewed' }]);
});

it('names files that it cannot use at the start', async () => {
  for (const wrong of [{ keyFile: observerTls.keyFile }, { caFile: serverTls.keyFile }, { certFile: '/no/such' }]) {
    await expect(serve(naming(), { tls: { ...serverTls, ...wrong } })).rejects.toThrow('cannot use the TLS files');
  }
});
