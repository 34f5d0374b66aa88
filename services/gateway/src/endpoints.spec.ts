import { expect, it } from 'vitest';
import { endpointsOf, type PodView, type Sources } from './endpoints.ts';

function pod(name: string, address: string, more: Partial<PodView> = {}): PodView {
  return { namespace: 'shop', name, labels: {}, addresses: [address], ready: true, namedPorts: { web: 8080 }, ...more };
}

function reached(selected: PodView[], others: PodView[], inSlice: string[], more: Partial<Sources> = {}) {
  const ports = [{ name: 'http', port: 80, targetPort: 'web', appProtocol: undefined }];
  const ready = inSlice.map((address) => ({ address, pod: undefined }));
  return endpointsOf({
    ...{
      namespace: 'shop',
      selected,
      host: '10.9.0.1',
      gateways: ['10.9.0.2'],
      isGatewayPort: (port) => port === 20_001,
    },
    service: { name: 'web', selector: { app: 'web' }, ports, ipFamilies: undefined, obstacle: undefined },
    slices: [{ service: 'shop/web', name: 'web-1', ports: { http: 20_001 }, ready }],
    podsAt: (address) => [...selected, ...others].filter(({ addresses }) => addresses.includes(address)),
    ...more,
  }).map(({ address, ports: { http } }) => `${address}:${http}`);
}

it('takes ready pods at their own ports, and believes a pod before a slice', () => {
  const selected = [
    pod('a', '10.0.0.1'),
    pod('b', '10.0.0.2', { ready: false }),
    pod('c', '10.0.0.3', { namedPorts: {} }),
  ];
  expect(reached(selected, [], ['10.0.0.1', '10.0.0.2', '10.0.0.9'])).toEqual(['10.0.0.1:8080', '10.0.0.9:20001']);
});

it("reaches no other tenant's pod, no unselected pod, no gateway and no address of the node", () => {
  const others = [pod('theirs', '10.0.1.1', { namespace: 'bank' }), pod('database', '10.0.1.2')];
  const forbidden = ['127.0.0.1', '169.254.0.9', '::1', '::ffff:127.0.0.1', '10.9.0.1', '10.9.0.2'];
  expect(reached([pod('a', '127.0.0.1')], others, ['10.0.1.1', '10.0.1.2', ...forbidden])).toEqual([]);
  expect(reached([pod('a', '127.0.0.1')], [], ['169.254.0.9'], { host: '127.0.0.1' })).toEqual(['127.0.0.1:8080']);
});
