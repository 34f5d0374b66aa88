/** A Deployment whose pods carry the label `app: name`. `podSpec` overrides fields of the pod's spec. */
export function deployment(name: string, replicas = 0, podSpec: object = {}): object {
  const labels = { app: name };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'consumer' }], ...podSpec } },
    },
  };
}
