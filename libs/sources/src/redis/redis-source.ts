import type { SourceSettings } from '@tideline/kinds/sources';
import type { SourceFactory } from '../factory.ts';
import { parseServerList, type ServerUrl } from '../network/endpoint.ts';
import { SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';
import type { RedisLogin } from './connection.ts';
import { createKeySizer } from './key-size.ts';
import { createRoute, type Deployment } from './route.ts';
import { leaseMasterFinder } from './sentinel.ts';
import { measureGroup } from './stream-group.ts';

type Settings = SourceSettings<'redis'>;

function loginOf(settings: Settings, url: ServerUrl): RedisLogin {
  if (!/^\d*$/.test(url.path))
    throw new SourceError('InvalidSettings', 'the path in address must be a database number');
  return {
    username: settings.username ?? url.username,
    password: settings.password ?? url.password,
    database: settings.database ?? Number(url.path),
    tls: settings.tls ?? (url.scheme === 'rediss' ? {} : undefined),
  };
}

function serversOf({ address = '', sentinel, cluster }: Settings): [ServerUrl, ...ServerUrl[]] {
  const port = sentinel ? 26_379 : 6379;
  const servers = parseServerList('address', address, { redis: port, rediss: port });
  if (servers.length > 1 && !sentinel && !cluster) {
    throw new SourceError('InvalidSettings', 'address names several servers; set sentinel or cluster');
  }
  return servers;
}

export const createRedisSource: SourceFactory<'redis'> = (settings, context) => {
  const { key, inProgressKey, group, measure, sentinel } = settings;
  const servers = serversOf(settings);
  const login = loginOf(settings, servers[0]);
  const seeds = servers.map(({ host, port }) => ({ host, port })) as Deployment['seeds'];
  const finder =
    sentinel &&
    leaseMasterFinder(context, {
      sentinels: seeds,
      master: sentinel.master,
      login: { username: sentinel.username, password: sentinel.password, database: 0, tls: login.tls },
    });
  const deployment = { seeds, login, cluster: settings.cluster === true, sentinels: finder?.value };
  let onChange: (() => void) | undefined;
  const counter = (name: string) => ({
    route: createRoute(context, deployment, name, () => onChange?.()),
    size: createKeySizer(name),
  });
  const waiting = counter(key);
  const taken = inProgressKey === undefined ? undefined : counter(inProgressKey);

  return {
    async read(signal): Promise<Measurement> {
      if (group !== undefined) return waiting.route.use(signal, (send) => measureGroup(send, { key, group, measure }));
      if (!taken) return { value: await waiting.route.use(signal, waiting.size) };
      // In this order, an item that moves between the two reads is counted twice and never missed.
      const count = await waiting.route.use(signal, waiting.size);
      const inProgress = await taken.route.use(signal, taken.size);
      return { value: count + inProgress, inProgress };
    },
    watch(hint) {
      onChange = hint;
      return () => (onChange = undefined);
    },
    close() {
      waiting.route.close();
      taken?.route.close();
      finder?.release();
    },
  };
};
