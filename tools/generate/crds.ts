import { existsSync, readdirSync } from 'node:fs';
import { crdOf, type KindDefinition } from '@tideline/kinds/schema';
import { stringify } from 'yaml';

const HEADER = '# Generated from libs/kinds by `npm run generate`. Do not edit.\n';

export async function findKinds(): Promise<KindDefinition[]> {
  const kinds = new Set<KindDefinition>();
  for (const folder of readdirSync('libs/kinds/src')) {
    if (!existsSync(`libs/kinds/src/${folder}/index.ts`)) continue;
    const exported = (await import(`@tideline/kinds/${folder}`)) as Record<string, Partial<KindDefinition> | undefined>;
    for (const value of Object.values(exported)) if (value?.plural && value.columns) kinds.add(value as KindDefinition);
  }
  return [...kinds];
}

export async function crdFiles(): Promise<Map<string, string>> {
  const yaml = (value: object): string =>
    HEADER + stringify(value, { aliasDuplicateObjects: false, lineWidth: 120, version: '1.1' });
  const kinds = await findKinds();
  const files = new Map(kinds.map((kind) => [`deploy/crds/${kind.plural}.yaml`, yaml(crdOf(kind))]));
  const resources = kinds.map((kind) => `${kind.plural}.yaml`);
  return files.set(
    'deploy/crds/kustomization.yaml',
    yaml({ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources }),
  );
}
