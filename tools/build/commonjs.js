import { basename } from 'node:path';

const lazyImport = /\bimport\("\.\/([^"]+)"\)/g;

/**
 * esbuild gives a lazily imported CommonJS module only a default export, where Node also gives it named ones.
 * @param {import('esbuild').Metafile} metafile
 * @returns {(code: string) => string} makes a chunk's imports of such modules behave as they do from source
 */
export function namedExportsRestorer({ inputs, outputs }) {
  const chunks = new Set(
    Object.entries(outputs)
      .filter(([, { entryPoint }]) => entryPoint && inputs[entryPoint]?.format === 'cjs')
      .map(([path]) => basename(path)),
  );
  return (code) =>
    code.replace(lazyImport, (call, chunk) => (chunks.has(chunk) ? `${call}.then(m=>({...m.default,...m}))` : call));
}
