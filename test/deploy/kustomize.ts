import { readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse } from 'yaml';
import { repoPath, runProcess, tempDir, toolPath, type KubeObject } from '../stack/index.ts';

export type Manifest = KubeObject & { data?: Record<string, string> };

export const folders = (of: 'overlays' | 'components'): string[] => readdirSync(repoPath('deploy', of));

/** Writes a user's own kustomization on top of an overlay, and gives its folder. */
export function customise(
  overlay: string,
  { components = [], ...rest }: { components?: string[] } & Record<string, unknown> = {},
): string {
  const dir = tempDir('kustomization');
  const pathTo = (...path: string[]): string => relative(dir, repoPath('deploy', ...path));
  const kustomization = {
    resources: [pathTo('overlays', overlay)],
    components: components.map((name) => pathTo('components', name)),
    ...rest,
  };
  writeFileSync(join(dir, 'kustomization.yaml'), JSON.stringify(kustomization));
  return dir;
}

/** Builds a kustomization as kubectl does, less the CRDs. A warning, such as one about a deprecated field, is an error. */
export async function manifestsOf(dir: string): Promise<Manifest[]> {
  const { code, stdout, stderr } = await runProcess(await toolPath('kubectl'), ['kustomize', dir]);
  if (code !== 0 || stderr) throw new Error(`kubectl kustomize: ${stderr}`);
  const documents = stdout.split(/^---\n/m).filter((text) => !/^kind: CustomResourceDefinition$/m.test(text));
  return documents.map((text) => parse(text) as Manifest);
}

/** Stands in for another project's CRD. It takes any spec, and has /scale. */
export function stubDefinition(group: string, kind: string, plural = `${kind.toLowerCase()}s`): object {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const subresources = { scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources }],
    },
  };
}
