import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tempDir, toolPath } from '@tideline/test/stack';
import type { TlsFiles } from '../tls-files.ts';

export interface Authority {
  caFile: string;
  /** A certificate with this DNS name. */
  issue(name: string): TlsFiles;
}

export async function createAuthority(subject: string): Promise<Authority> {
  const [cwd, openssl] = [tempDir('authority'), await toolPath('openssl')];
  const make = (name: string, extensions: string): void => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout ${name}.key`;
    const args = `req -x509 -days 2 ${key} -out ${name}.crt -subj /CN=${name} ${extensions}`;
    execFileSync(openssl, args.split(' '), { cwd, stdio: 'pipe' });
  };
  make(subject, '-addext keyUsage=keyCertSign');
  const caFile = join(cwd, `${subject}.crt`);
  return {
    caFile,
    issue(name) {
      const signed = `-CA ${subject}.crt -CAkey ${subject}.key -addext basicConstraints=CA:FALSE`;
      make(name, `${signed} -addext subjectAltName=DNS:${name}`);
      return { caFile, certFile: join(cwd, `${name}.crt`), keyFile: join(cwd, `${name}.key`) };
    },
  };
}
