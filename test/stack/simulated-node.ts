export interface NodeOptions {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
  /** Default: room for a thousand small pods. */
  allocatable?: Record<string, string>;
  providerId?: string;
}

/** A Ready node. No controller here watches heartbeats, so it stays Ready without any. */
export function simulatedNode(name: string, options: NodeOptions): object {
  const allocatable = { cpu: '256', memory: '1Ti', pods: '1000', ...options.allocatable };
  const now = new Date().toISOString();
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name,
      labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...options.labels },
      annotations: options.annotations,
    },
    spec: { taints: options.taints, providerID: options.providerId },
    status: {
      allocatable,
      capacity: allocatable,
      conditions: [
        { type: 'Ready', status: 'True', reason: 'KubeletReady', lastHeartbeatTime: now, lastTransitionTime: now },
      ],
    },
  };
}
