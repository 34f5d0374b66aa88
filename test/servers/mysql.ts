import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, startServer, tempDir, toolPath } from '../stack/index.ts';
import type { Certificates } from './certificates.ts';
import type { SqlServer } from './postgresql.ts';
import { runOrThrow } from './run-or-throw.ts';

/** MySQL with an empty database `app`. */
export async function startMysql({ certificates }: { certificates?: Certificates } = {}): Promise<SqlServer> {
  const port = await freePort();
  const [username, password] = ['tideline', 'mysq1 s3cret/@'];
  const dir = tempDir('mysql');
  const setUp = [
    'CREATE DATABASE IF NOT EXISTS app;',
    `CREATE USER IF NOT EXISTS ${username} IDENTIFIED BY '${password}';`,
    `GRANT ALL ON *.* TO ${username};`,
  ];
  writeFileSync(join(dir, 'set-up.sql'), setUp.join('\n'));
  const mysqld = await toolPath('mysqld');
  const small = [
    '--no-defaults',
    `--user=${userInfo().username}`,
    `--datadir=${join(dir, 'data')}`,
    '--skip-log-bin',
    '--innodb-doublewrite=OFF',
    '--innodb-flush-method=nosync',
    '--innodb-buffer-pool-size=16M',
    '--innodb-redo-log-capacity=8M',
    '--innodb-use-native-aio=OFF',
  ];
  const files = certificates?.files;
  const tls = files ? [`--ssl-ca=${files.ca}`, `--ssl-cert=${files.serverCert}`, `--ssl-key=${files.serverKey}`] : [];
  await runOrThrow(mysqld, [...small, ...tls, '--initialize-insecure']);
  const listening = [`--port=${port}`, '--bind-address=127.0.0.1', `--socket=${join(dir, 'socket')}`, '--mysqlx=OFF'];
  const args = [...small, ...tls, ...listening, '--skip-name-resolve', `--init-file=${join(dir, 'set-up.sql')}`];
  const server = await startServer(mysqld, args, { ready: (mysql) => mysql.log().includes('ready for connections') });
  return Object.assign(server, { port, username, password });
}
