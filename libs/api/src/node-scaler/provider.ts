import * as z from 'zod';
import { exactlyOneOf, objectName, text, withRules } from '../schema/index.ts';

const clusterApi = withRules(
  z
    .strictObject({
      namespace: objectName('The namespace of the MachineDeployment or MachinePool.'),
      machineDeployment: objectName("The MachineDeployment's name.").optional(),
      machinePool: objectName("The MachinePool's name.").optional(),
      honorsDeleteMachine: z
        .boolean()
        .describe(
          "Whether a MachinePool's infrastructure provider deletes the Machines annotated cluster.x-k8s.io/delete-machine " +
            'first. If not, the pool shrinks only to zero. Defaults to true for Azure and Docker pools.',
        )
        .optional(),
      managementCluster: z
        .strictObject({
          directory: objectName('The folder under --node-provider-tls-dir that holds a file named kubeconfig.'),
        })
        .describe(
          'The cluster that runs Cluster API, reached with a kubeconfig that the operator has mounted. Defaults to this cluster.',
        )
        .optional(),
    })
    .describe('A Cluster API MachineDeployment or MachinePool whose nodes join this cluster.'),
  exactlyOneOf(['machineDeployment', 'machinePool']),
);

const externalGrpc = z
  .strictObject({
    address: text('The provider as host:port.', 300).regex(
      /^([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9A-Fa-f:]+\]):[0-9]{1,5}$/,
      'write host:port, such as provider.kube-system:8086',
    ),
    nodeGroup: text("The id of the provider's node group.", 1024),
    tls: z
      .strictObject({
        directory: objectName('The folder under --node-provider-tls-dir that holds ca.crt, tls.crt and tls.key.'),
        serverName: text("The name to expect in the provider's certificate. Defaults to its host name.").optional(),
      })
      .describe('Connect with mutual TLS, using files that the operator has mounted.')
      .optional(),
  })
  .describe("A server of Cluster Autoscaler's external gRPC provider protocol.");

export const provider = withRules(
  z
    .strictObject({ clusterApi: clusterApi.optional(), externalGrpc: externalGrpc.optional() })
    .describe('What adds and removes the nodes. It also says which nodes belong to the pool.'),
  exactlyOneOf(['clusterApi', 'externalGrpc']),
);

export type ProviderSettings = z.infer<typeof provider>;
export type ClusterApiSettings = z.infer<typeof clusterApi>;
export type ExternalGrpcSettings = z.infer<typeof externalGrpc>;

/** The object whose replicas are set. */
export function clusterApiPoolOf({ namespace, machineDeployment = '', machinePool }: ClusterApiSettings): {
  kind: 'MachineDeployment' | 'MachinePool';
  namespace: string;
  name: string;
} {
  return { kind: machinePool ? 'MachinePool' : 'MachineDeployment', namespace, name: machinePool ?? machineDeployment };
}

/** Equal for two NodeScalers that would drive the same machines. */
export function poolKeyOf({ provider: { clusterApi, externalGrpc } }: { provider: ProviderSettings }): string {
  if (!clusterApi) return `${externalGrpc?.address ?? ''}/${externalGrpc?.nodeGroup ?? ''}`;
  const { kind, namespace, name } = clusterApiPoolOf(clusterApi);
  const { managementCluster } = clusterApi;
  return `${kind}/${namespace}/${name}${managementCluster ? `@${managementCluster.directory}` : ''}`;
}
