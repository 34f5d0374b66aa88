import { hostname } from 'node:os';
import type { Kube } from '@tideline/kube';
import type { HandoverSettings } from '@tideline/keda';
import type { ObserverOptions } from '@tideline/observer';
import type { RunningService } from '@tideline/rpc';
import { UsageError } from '../context.ts';
import { listenerOf, namedEndpoints, peerEndpoint } from '../options/endpoints.ts';
import type {
  ActuatorFlags,
  ClusterFlags,
  GatewayFlags,
  HistoryFlags,
  ListenFlags,
  ObserverFlags,
} from '../options/service-flags.ts';
import type { Runtime } from './serve.ts';
import { leaveRoomForBursts, letNurseryGrow, skipOptimisers } from './v8-flags.ts';

type Port = Record<'port', number>;
type DeciderCall = ListenFlags & Port & { allowAnonymous: boolean };
type ActuatorCall = ListenFlags & ClusterFlags & ActuatorFlags & Port;
type ObserverCall = ListenFlags &
  ClusterFlags &
  ObserverFlags &
  Port & { decider: string; actuator: string } & Partial<HistoryFlags>;
type RecorderCall = ListenFlags & HistoryFlags & Port;
type GatewayCall = ListenFlags & Omit<ClusterFlags, 'keda' | 'externalTarget'> & GatewayFlags;
type RunCall = ListenFlags &
  ClusterFlags &
  ObserverFlags &
  ActuatorFlags &
  GatewayFlags &
  HistoryFlags &
  Record<'observerPort' | 'deciderPort' | 'actuatorPort', number>;

/** How an observer reaches the other services, and those of them that share its process. */
type Peers = ListenFlags & Partial<Record<'localDecider' | 'localActuator', RunningService['local']>>;

interface ClusterOptions {
  kube: Kube;
  namespace: string | undefined;
  leaseNamespace: string;
  externalTargets: ReturnType<typeof namedEndpoints>;
  nodeProviderTlsDir: string | undefined;
}

const OBSERVER_NURSERY_MIB = 16;

async function connect(runtime: Runtime, service: string, flags: ListenFlags & ClusterFlags): Promise<ClusterOptions> {
  const { env, clock } = runtime.context;
  const externalTargets = namedEndpoints('--external-target', flags.externalTarget, flags);
  const { connectKube } = await import('@tideline/kube');
  const kubeconfig = flags.kubeconfig ?? env.KUBECONFIG;
  const kube = await connectKube({
    kubeconfig,
    context: flags.context,
    env,
    clock,
    telemetry: runtime.telemetryOf(service),
  });
  runtime.defer(() => kube.close());
  const namespace = flags.watchNamespace === '' ? undefined : flags.watchNamespace;
  return {
    kube,
    namespace,
    leaseNamespace: flags.leaseNamespace ?? kube.namespace,
    nodeProviderTlsDir: flags.nodeProviderTlsDir,
    externalTargets,
  };
}

async function decider(runtime: Runtime, flags: DeciderCall): Promise<RunningService> {
  const { startDecider } = await import('@tideline/decider');
  const { clock } = runtime.context;
  return runtime.start('decider', (telemetry) =>
    startDecider({ listen: listenerOf(flags, flags.port), clock, telemetry, allowAnonymous: flags.allowAnonymous }),
  );
}

async function actuator(runtime: Runtime, flags: ActuatorCall, listen: ListenFlags = flags): Promise<RunningService> {
  const keda = await handoverSettingsOf(flags);
  const cluster = await connect(runtime, 'actuator', flags);
  const { startActuator } = await import('@tideline/actuator');
  return runtime.start('actuator', (telemetry) =>
    startActuator({
      ...cluster,
      sidecarImage: flags.sidecarImage,
      env: runtime.context.env,
      keda,
      listen: listenerOf(listen, flags.port),
      clock: runtime.context.clock,
      telemetry,
    }),
  );
}

async function recorder(runtime: Runtime, flags: RecorderCall): Promise<RunningService> {
  const { history, historyMaxAge: maxAgeMs, historyMaxSize: maxBytes } = flags;
  if (!history) throw new UsageError('give --history FILE for SQLite, or --history postgres://USER@HOST/DATABASE');
  const { openDatabase, startRecorder } = await import('@tideline/recorder');
  const options = { listen: listenerOf(flags, flags.port), clock: runtime.context.clock, maxAgeMs, maxBytes };
  return runtime.start('recorder', async (telemetry) =>
    startRecorder({ ...options, telemetry, database: await openDatabase(history) }),
  );
}

async function handoverSettingsOf({
  keda: mode,
  kedaLease: lease,
  kedaGrace,
}: ClusterFlags): Promise<HandoverSettings | undefined> {
  if (mode === 'off' || mode === 'shadow') return undefined;
  if (!/^[a-z0-9][-a-z0-9.]{0,252}$/.test(lease))
    throw new UsageError(`--keda-lease takes a Lease's name, without its namespace, not "${lease}"`);
  const { parseDuration } = await import('@tideline/api/schema');
  try {
    return { mode, lease, graceMs: parseDuration(kedaGrace) };
  } catch {
    throw new UsageError(`--keda-grace: write a duration such as 90s or 5m, not "${kedaGrace}"`);
  }
}

async function kedaSettingsOf(flags: ObserverCall): Promise<ObserverOptions['keda']> {
  const { keda: mode, kedaClusterAuthNamespace: home, kedaServiceAccount } = flags;
  const mistake = kedaServiceAccount.find((account) => !/^[-a-z0-9]+\/[-a-z0-9.]+$/.test(account));
  if (mistake !== undefined) throw new UsageError(`--keda-service-account takes namespace/name, not "${mistake}"`);
  if (mode === 'off') return undefined;
  const allowed = { clusterAuthNamespace: home === '' ? undefined : home, serviceAccounts: kedaServiceAccount };
  return { ...allowed, ...((await handoverSettingsOf(flags)) ?? { mode: 'shadow' }) };
}

async function observer(runtime: Runtime, flags: ObserverCall, peers: Peers = flags): Promise<RunningService> {
  const { clock, env } = runtime.context;
  if (flags.tunnelPort !== undefined && !flags.tlsDir) throw new UsageError('--tunnel-port needs --tls-dir');
  const settings = {
    identity: flags.identity ?? `${hostname()}-${String(flags.port || process.pid)}`,
    advertiseHost: flags.advertiseHost ?? (['0.0.0.0', '::'].includes(flags.host) ? hostname() : flags.host),
    decider: { ...peerEndpoint('decider', flags.decider, peers), local: peers.localDecider },
    actuator: { ...peerEndpoint('actuator', flags.actuator, peers), local: peers.localActuator },
    recorder: flags.recorder ? peerEndpoint('recorder', flags.recorder, flags.history ? peers : flags) : undefined,
    deciders: namedEndpoints('--register-decider', flags.registerDecider, flags),
    allowedAddresses: flags.allowAddress,
    cloudIdentityNamespaces: flags.cloudIdentityNamespace,
    cloudEndpoints: flags.cloudEndpoint,
    keda: await kedaSettingsOf(flags),
    quietTraceRatio: flags.quietTraceRatio,
    webhook: flags.webhookPort === undefined ? undefined : { host: flags.webhookHost, port: flags.webhookPort },
  };
  const cluster = await connect(runtime, 'observer', flags);
  const { startObserver } = await import('@tideline/observer');
  const service = await runtime.start('observer', (telemetry) =>
    startObserver({ ...cluster, ...settings, listen: listenerOf(flags, flags.port), clock, env, telemetry }),
  );
  letNurseryGrow(OBSERVER_NURSERY_MIB, () => service.ready());
  leaveRoomForBursts();
  const { host, tunnelPort: port } = flags;
  if (port !== undefined) {
    await runtime.start('tunnel', async () =>
      (await import('./tunnel.ts')).startTunnel({ host, port }, service.address),
    );
  }
  return service;
}

async function gateway(runtime: Runtime, flags: GatewayCall, withObserver = false): Promise<RunningService> {
  const { gatewayAddress: address = '', gatewayHost: host = address, gatewayMaxHeld: maxHeldPerNamespace } = flags;
  if (!address) throw new UsageError('give --gateway-address, the IP address at which Services reach this gateway');
  const { kube, namespace, leaseNamespace } = await connect(runtime, 'gateway', {
    ...flags,
    keda: 'off',
    externalTarget: [],
  });
  const { startGateway } = await import('@tideline/gateway');
  const settings = { address, host, maxHeldPerNamespace, drainMs: flags.gatewayDrainSeconds * 1000, withObserver };
  const { tls } = listenerOf(flags, 0);
  return runtime.start('gateway', (telemetry) =>
    startGateway({ ...settings, kube, namespace, leaseNamespace, tls, clock: runtime.context.clock, telemetry }),
  );
}

// Only the observer takes --host and --tls-dir. The others listen on loopback, and it calls them directly.
async function run(runtime: Runtime, flags: RunCall): Promise<RunningService> {
  const local = { host: '127.0.0.1', tlsDir: undefined, allowInsecure: false };
  if (flags.history && flags.recorder) throw new UsageError('give --history or --recorder, not both');
  const recording = flags.history ? await recorder(runtime, { ...flags, ...local, port: 0 }) : undefined;
  const deciding = await decider(runtime, { ...local, port: flags.deciderPort, allowAnonymous: true });
  const acting = await actuator(runtime, { ...flags, port: flags.actuatorPort }, local);
  const observing = await observer(
    runtime,
    {
      ...flags,
      port: flags.observerPort,
      decider: deciding.address,
      actuator: acting.address,
      recorder: recording?.address ?? flags.recorder,
    },
    { ...local, localDecider: deciding.local, localActuator: acting.local },
  );
  if (flags.gatewayAddress) await gateway(runtime, flags, true);
  return observing;
}

function deciderAlone(runtime: Runtime, flags: DeciderCall): Promise<RunningService> {
  skipOptimisers();
  return decider(runtime, flags);
}

/** Turns each service command's flags into running services. */
export const launchers = { run, observer, decider: deciderAlone, actuator, gateway, recorder };
