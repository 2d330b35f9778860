import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A layer may import only from the layers after it.
const layers = `
  cli relay app gateway console portal api operations manage upkeep notices pull intake delivery
  destinations jobs egress store transforms schemas telemetry contract concurrency rules
`
  .trim()
  .split(/\s+/);
const server = layers.slice(layers.indexOf('api'), layers.indexOf('telemetry'));
// The relay and the gateway are gRPC clients and the pages REST clients: none reaches into the server.
const outOfReach = {
  relay: ['app', 'gateway', ...server],
  gateway: server,
  console: [...server, 'telemetry', 'contract'],
  portal: [...server, 'telemetry', 'contract'],
};
// `app` starts the embedded database, and so must make it a replica set.
const packageOwners = { mongodb: ['store', 'app', 'relay'], pg: ['relay'], agenda: ['jobs'] };
// These call the server as any user does, and may use the TypeScript client for that.
const clientUsers = ['cli', 'relay', 'gateway'];

const clientImports = (layer) =>
  clientUsers.includes(layer)
    ? { regex: '/clients/.*/gen/', message: 'Generated code comes from src/contract/gen.' }
    : { regex: '/clients/', message: `Only ${clientUsers.join(', ')} import from clients.` };

const restrictImports = (files, restrictions) => ({
  files: [files],
  rules: { 'no-restricted-imports': ['error', restrictions] },
});

function importRules(layer, index) {
  const forbidden = [...layers.slice(0, index), ...(outOfReach[layer] ?? [])];
  const patterns = forbidden.map((other) => ({
    regex: `^(\\.\\./)+${other}/`,
    message: `${layer} may not import from ${other}.`,
  }));
  const paths = Object.entries(packageOwners)
    .filter(([, owners]) => !owners.includes(layer))
    .map(([name, [owner]]) => ({ name, message: `Only ${owner} imports ${name}.` }));
  return restrictImports(`src/${layer}/**`, { patterns: [...patterns, clientImports(layer)], paths });
}

export default defineConfig(
  { ignores: ['**/dist/', '**/gen/', '.hookline/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['test/**/*.{ts,tsx}', 'bench/**/*.ts', 'scripts/**/*.ts'],
    extends: [tseslint.configs.recommended],
  },
  {
    files: ['src/**/*.{ts,tsx}', 'clients/typescript/src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  layers.map(importRules),
  restrictImports('src/*.ts', { patterns: [clientImports()] }),
);
