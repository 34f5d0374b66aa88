import { isIP } from 'node:net';
import { InvalidArgumentError, type Option } from 'commander';
import { flag, listFlag, portFlag, ratioFlag, toggle } from './flags.ts';
import { spanFlag } from './time-flags.ts';

/** Every process has these. */
export interface ProcessFlags {
  metricsHost: string;
  metricsPort: number;
  logLevel: 'debug' | 'info' | 'warn' | 'error';
}

export function processFlags(metricsPort: number): Option[] {
  return [
    flag('--metrics-host <host>', 'where to serve /metrics, /healthz and /readyz').default('127.0.0.1'),
    portFlag('--metrics-port', 'the port for those', metricsPort),
    flag('--log-level <level>', 'the least severe JSON log line to write to standard error')
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
  ];
}

export interface ListenFlags {
  host: string;
  tlsDir?: string;
  allowInsecure: boolean;
}

export function listenFlags(): Option[] {
  return [
    flag('--host <host>', 'where to serve gRPC').default('127.0.0.1'),
    flag(
      '--tls-dir <folder>',
      'use mutual TLS, with the tls.crt, tls.key and ca.crt in this folder; they are reloaded when they change',
    ),
    toggle('--allow-insecure', 'listen beyond loopback without TLS, and so without authentication'),
  ];
}

/** For the two services that reach Kubernetes. */
export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  watchNamespace?: string;
  leaseNamespace?: string;
  externalTarget: string[];
  nodeProviderTlsDir?: string;
  keda: 'off' | 'shadow' | 'beside' | 'manage';
  kedaLease: string;
  kedaGrace: string;
}

export function clusterFlags(): Option[] {
  return [
    flag('--kubeconfig <file>', "defaults to KUBECONFIG, then the pod's service account, then ~/.kube/config"),
    flag('--context <name>', "the kubeconfig's context"),
    flag(
      '--node-provider-tls-dir <folder>',
      'holds the folders that NodeScalers name in tls.directory and managementCluster.directory; defaults to /etc/tideline/node-providers',
    ),
    flag(
      '--keda <mode>',
      "shadow only decides for KEDA's objects; beside also manages those labelled tideline.dev/manage=true; manage takes all once KEDA has stopped",
    )
      .choices(['off', 'shadow', 'beside', 'manage'])
      .default('off'),
    flag('--keda-lease <name>', "the Lease of KEDA's operator, as in its --leader-election-id").default(
      'operator.keda.sh',
    ),
    flag('--keda-grace <duration>', 'how long KEDA must have been stopped before manage takes over').default('1m'),
    flag('--watch-namespace <name>', 'serve only this namespace'),
    flag(
      '--lease-namespace <name>',
      "where the observers keep their Leases; defaults to the kubeconfig's or the pod's",
    ),
    listFlag('--external-target <name=address>', 'register a service that Autoscalers may name as externalTarget'),
  ];
}

export interface ObserverFlags {
  identity?: string;
  advertiseHost?: string;
  recorder?: string | undefined;
  registerDecider: string[];
  allowAddress: string[];
  cloudEndpoint: string[];
  cloudIdentityNamespace: string[];
  kedaClusterAuthNamespace?: string;
  kedaServiceAccount: string[];
  quietTraceRatio: number;
  webhookHost: string;
  webhookPort?: number;
  tunnelPort?: number;
}

export function observerFlags(): Option[] {
  return [
    flag('--identity <name>', 'unique among the observers; defaults to the host name and port'),
    flag('--advertise-host <host>', 'where the other observers reach this one; defaults to --host'),
    flag('--recorder <address>', "the recorder's host:port, to keep history"),
    listFlag(
      '--register-decider <name=address>',
      'register a decider that policies may pick; tls://host:port uses the files of --tls-dir',
    ),
    listFlag('--allow-address <cidr>', 'let sources reach a link-local or cloud metadata range'),
    ...optInFlags(),
    ratioFlag('--quiet-trace-ratio', 'the share of evaluations that are traced although they change nothing', 0.001),
    flag('--webhook-host <host>', 'where to take GitHub webhooks').default('127.0.0.1'),
    portFlag(
      '--tunnel-port',
      "also take calls inside WebSockets, as they come through the API server's proxy; needs TLS",
    ),
    portFlag('--webhook-port', 'take GitHub webhooks on this port'),
  ];
}

export interface ActuatorFlags {
  sidecarImage?: string;
}

export function actuatorFlags(): Option[] {
  return [flag('--sidecar-image <image>', "this program's image, for the sidecars of Workers with sources")];
}

export interface GatewayFlags {
  gatewayAddress?: string;
  gatewayHost?: string;
  gatewayMaxHeld: number;
  gatewayDrainSeconds: number;
}

// What an EndpointSlice refuses: unspecified, loopback and link-local addresses.
const UNPUBLISHABLE = /^(0\.0\.0\.0$|127\.|169\.254\.|224\.0\.0\.|[0:]+1?$|fe[89ab].:|::ffff:)/i;

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError('Write a whole number from 1 to 9999999.');
  return Number(text);
}

export function gatewayFlags(): Option[] {
  return [
    flag('--gateway-address <ip>', 'the address that the gateway listens on and is published at').argParser((text) => {
      if (text === '' || (isIP(text) && !UNPUBLISHABLE.test(text))) return text;
      throw new InvalidArgumentError("Write one of this host's IP addresses, other than a loopback or link-local one.");
    }),
    flag('--gateway-host <ip>', 'listen here instead, as behind address translation or for a local cluster').argParser(
      (text) => {
        if (isIP(text)) return text;
        throw new InvalidArgumentError('Write an IP address.');
      },
    ),
    flag('--gateway-max-held <count>', 'the most requests of one namespace that wait in the gateway')
      .default(10_000)
      .argParser(wholeNumber),
    flag('--gateway-drain-seconds <seconds>', 'how long a gateway that is stopping waits for open requests')
      .default(80)
      .argParser(wholeNumber),
  ];
}

export interface HistoryFlags {
  history?: string;
  historyMaxAge: number;
  historyMaxSize: number;
}

function bytesOf(text: string): number {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?) ?([MGT])(i?)B?$/i.exec(text) ?? [];
  const bytes = Number(amount) * (binary ? 1024 : 1000) ** ('MGT'.indexOf(prefix.toUpperCase()) + 2);
  if (bytes >= 1e6) return bytes;
  throw new InvalidArgumentError('Write a size of at least 1M, such as 500Mi or 4Gi.');
}

export function historyFlags(description: string): Option[] {
  return [
    flag('--history <file|url>', description),
    spanFlag('--history-max-age <duration>', 'how long history is kept', '92d'),
    flag('--history-max-size <size>', 'beyond this, the oldest is deleted')
      .default(bytesOf('4Gi'), '4Gi')
      .argParser(bytesOf),
  ];
}

/** What policies may reach beyond their own namespace. */
export function optInFlags(): Option[] {
  return [
    listFlag(
      '--cloud-identity-namespace <name>',
      "let this namespace's policies use the observer's own cloud identity",
    ),
    listFlag('--cloud-endpoint <url>', 'let cloud identities be sent here too, such as https://*.stack.example'),
    flag(
      '--keda-cluster-auth-namespace <name>',
      'let every namespace use ClusterTriggerAuthentications, whose Secrets are in this one',
    ),
    listFlag(
      '--keda-service-account <namespace/name>',
      'let TriggerAuthentications ask for tokens of this service account',
    ),
  ];
}
