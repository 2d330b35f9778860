import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A layer may import only from the layers after it.
const layers =
  'cli gateway portal api manage delivery egress store schemas telemetry contract concurrency rules'.split(
    ' ',
  );
// The gateway is a gRPC client and the portal a REST client: neither reaches into the server.
const outOfReach = {
  gateway: ['api', 'manage', 'delivery', 'egress', 'store', 'schemas'],
  portal: ['api', 'manage', 'delivery', 'egress', 'store', 'schemas', 'telemetry', 'contract'],
};

function importRules(layer, index) {
  const forbidden = [...layers.slice(0, index), ...(outOfReach[layer] ?? [])];
  const patterns = forbidden.map((other) => ({
    regex: `^(\\.\\./)+${other}/`,
    message: `${layer} may not import from ${other}.`,
  }));
  const paths = layer === 'store' ? [] : [{ name: 'mongodb', message: 'Only the store talks to MongoDB.' }];
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns, paths }] } };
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
);
