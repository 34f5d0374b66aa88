// Which addresses the gateway may connect to for a Service. Nothing in a request has a say in that.
import { BlockList, isIPv6 } from 'node:net';
import type { KubeObject } from '@tideline/kube';
import { isLoopback } from '@tideline/rpc';
import type { ServiceView, SliceView } from '@tideline/workloads/gateway';
import type { PodAddress } from './pod.ts';

interface Container {
  ports?: { name?: string; containerPort: number }[];
}

export interface RawPod extends KubeObject {
  spec?: { containers?: Container[]; initContainers?: Container[] };
  status?: {
    phase?: string;
    podIP?: string;
    podIPs?: { ip: string }[];
    conditions?: { type: string; status: string }[];
  };
}

export interface PodView {
  namespace: string;
  name: string;
  labels: Record<string, string>;
  addresses: string[];
  ready: boolean;
  namedPorts: Record<string, number>;
}

export interface Sources {
  namespace: string;
  service: ServiceView;
  slices: readonly SliceView[];
  /** The namespace's pods that the Service selects, or without a selector those of the policy's target. */
  selected: readonly PodView[];
  podsAt(address: string): PodView[];
  /** Where this gateway listens. */
  host: string;
  /** The published addresses of the gateways. */
  gateways: readonly string[];
  isGatewayPort(port: number): boolean;
}

/** A pod without an address, or one that has ended and given its address up, is of no interest. */
export function projectPod({ metadata, spec = {}, status = {} }: RawPod): PodView | undefined {
  const addresses = (status.podIPs ?? [{ ip: status.podIP }]).flatMap(({ ip }) => ip ?? []);
  if (addresses.length === 0 || ['Succeeded', 'Failed'].includes(status.phase ?? '')) return undefined;
  const { namespace = '', name, labels = {}, deletionTimestamp } = metadata;
  const ready = status.conditions?.some(({ type, status: holds }) => type === 'Ready' && holds === 'True') === true;
  return { namespace, name, labels, addresses, ready: ready && !deletionTimestamp, namedPorts: namedPortsOf(spec) };
}

function namedPortsOf({ containers = [], initContainers = [] }: NonNullable<RawPod['spec']>): Record<string, number> {
  const ports = [...initContainers, ...containers].flatMap((container) => container.ports ?? []);
  return Object.fromEntries(ports.flatMap(({ name, containerPort }) => (name ? [[name, containerPort]] : [])));
}

const FORBIDDEN = new BlockList();
for (const range of [
  '0.0.0.0/8',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '100.100.100.200/32',
  '168.63.129.16/32',
  '::/127',
  'fe80::/10',
  'fd00:ec2::/32',
]) {
  const [network = '', prefix] = range.split('/');
  FORBIDDEN.addSubnet(network, Number(prefix), isIPv6(network) ? 'ipv6' : 'ipv4');
}

/** Loopback, link-local and cloud metadata addresses are no pod's, whatever an object says. */
const isForbidden = (address: string): boolean => FORBIDDEN.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');

function fromPods({ service, selected, host }: Sources): PodAddress[] {
  return selected.flatMap(({ name, addresses, ready, namedPorts }) => {
    const address = addresses.find((one) => isIPv6(one) === isIPv6(host));
    const ports = service.ports.flatMap(({ name: port, targetPort }) => {
      const number = typeof targetPort === 'number' ? targetPort : namedPorts[targetPort];
      return typeof number === 'number' ? [[port, number] as const] : [];
    });
    return ready && address ? { name, address, ports: Object.fromEntries(ports) } : [];
  });
}

/** Where the address is a known pod's, the pod has the last word: a slice may be out of date, or name another tenant's. */
function fromSlices(sources: Sources): PodAddress[] {
  const { namespace, slices, selected, service } = sources;
  const known = new Set(selected.flatMap(({ addresses }) => addresses));
  function mayUse({ address, pod: name }: SliceView['ready'][number]): boolean {
    if (known.has(address)) return false;
    const pods = sources.podsAt(address);
    if (pods.length === 0) return true;
    return (
      !service.selector &&
      pods.some((pod) => pod.namespace === namespace && pod.ready && (name ?? pod.name) === pod.name)
    );
  }
  return slices
    .filter(({ route }) => !route)
    .flatMap(({ ready, ports }) => ready.filter(mayUse).map(({ address, pod: name }) => ({ name, address, ports })));
}

/** Pods are read first hand, since the Service's own EndpointSlices follow them with a delay. */
export function endpointsOf(sources: Sources): PodAddress[] {
  const loops = ({ address, ports }: PodAddress): boolean =>
    [sources.host, ...sources.gateways].includes(address) &&
    Object.values(ports).some((port) => sources.isGatewayPort(port));
  // A gateway on loopback serves a local cluster, whose pods are processes of the same machine.
  const allowed = (address: string): boolean =>
    !isForbidden(address) || (isLoopback(sources.host) && isLoopback(address));
  return [...fromPods(sources), ...fromSlices(sources)].filter(
    (one) => Object.keys(one.ports).length > 0 && allowed(one.address) && !loops(one),
  );
}
