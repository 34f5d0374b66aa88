import type { Namespace, RedisServer } from '../stack/index.ts';

export interface Queue {
  /** A redis trigger for it, at five items a replica. */
  trigger(metadata?: object, fields?: object): object;
  fill(length: number): Promise<unknown>;
}

export function createQueue(namespace: Namespace, redis: RedisServer, name = 'mail'): Queue {
  const listName = `${namespace.name}-${name}`;
  return {
    trigger: (metadata, fields) => ({
      type: 'redis',
      metadata: { address: redis.address, listName, ...metadata },
      ...fields,
    }),
    fill(length) {
      const emptied = redis.client.multi().del(listName);
      return (length > 0 ? emptied.rpush(listName, ...Array<string>(length).fill('item')) : emptied).exec();
    },
  };
}

export function scaledObject(spec: object, metadata: { name?: string; [field: string]: unknown } = {}): object {
  const { name = 'mailer' } = metadata;
  return {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledObject',
    metadata: { name, ...metadata },
    spec: { scaleTargetRef: { name }, pollingInterval: 1, ...spec },
  };
}

export function scaledJob(spec: object, metadata: object = {}): object {
  const jobTargetRef = { template: { spec: { containers: [{ name: 'main', image: 'consumer' }] } } };
  return {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledJob',
    metadata: { name: 'encoder', ...metadata },
    spec: { jobTargetRef, pollingInterval: 1, ...spec },
  };
}

export const authentication = (kind: string, name: string, spec: object, metadata?: object): object => ({
  apiVersion: 'keda.sh/v1alpha1',
  kind,
  metadata: { name, ...metadata },
  spec,
});
