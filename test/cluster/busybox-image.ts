// Writes the image that holds each pod's namespaces open. Tests may also use it as a workload that does nothing.
import { copyFile, mkdir, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { writeArchive } from '@tideline/tools/image';

await writeArchive({
  name: 'busybox:local',
  output: resolve(process.argv[2] ?? 'busybox.tar'),
  settings: { User: '65532', Cmd: ['/bin/sh', '-c', 'trap exit TERM; sleep 999999 & wait'] },
  async fill(folder) {
    await mkdir(join(folder, 'bin'));
    await copyFile('/bin/busybox', join(folder, 'bin/busybox'));
    for (const name of ['sh', 'sleep']) await symlink('busybox', join(folder, 'bin', name));
  },
});
