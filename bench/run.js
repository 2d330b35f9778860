// Compiles the benchmark and runs it. The product is left out of the bundles, so what is measured is the build in dist.
import { readdirSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const root = resolve(import.meta.dirname, '..');
const outdir = join(root, 'node_modules/.cache/hookline-bench');
const programs = join(import.meta.dirname, 'programs');

const productFromDist = {
  name: 'product-from-dist',
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.\.\/)+(src|clients)\// }, ({ path, resolveDir }) => ({
      path: pathToFileURL(join(root, 'dist', relative(root, resolve(resolveDir, path)))).href,
      external: true,
    }));
  },
};

await build({
  entryPoints: [
    join(import.meta.dirname, 'main.ts'),
    ...readdirSync(programs).map((name) => join(programs, name)),
  ],
  outdir,
  outExtension: { '.js': '.mjs' },
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  plugins: [productFromDist],
});
await import(pathToFileURL(join(outdir, 'main.mjs')).href);
