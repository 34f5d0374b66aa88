import { EventEmitter, once } from 'node:events';
import { Health, HealthCheckResponse_ServingStatus as Status } from '@tideline/contracts/external/external/grpc/health';
import { RpcError } from './rpc-error.ts';
import { implement, type Implementation } from './service.ts';

export interface HealthService {
  implementation: Implementation;
  setServing: (serving: boolean) => void;
}

/** The standard health service. All the services of one server share one status. */
export function createHealth(serviceNames: string[]): HealthService {
  const changes = new EventEmitter().setMaxListeners(0);
  let serving = true;
  const statusOf = (service: string): Status => {
    if (service !== '' && !serviceNames.includes(service)) return Status.SERVICE_UNKNOWN;
    return serving ? Status.SERVING : Status.NOT_SERVING;
  };
  return {
    implementation: implement(Health, {
      check({ service }) {
        const status = statusOf(service);
        if (status === Status.SERVICE_UNKNOWN) throw new RpcError('NotFound', `there is no service ${service} here`);
        return { status };
      },
      async *watch({ service }, { signal }) {
        for (;;) {
          const status = statusOf(service);
          yield { status };
          while (statusOf(service) === status) await once(changes, 'change', { signal });
        }
      },
    }),
    setServing(value) {
      serving = value;
      changes.emit('change');
    },
  };
}
