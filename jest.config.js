// `npm test` runs the quick suite. HOOKLINE_TEST_SUITE names others instead, with commas between them.
const folders = [
  'faults',
  'scale',
  'relay',
  'queues',
  'sharding',
  'languages',
  'browser',
  'package',
  'examples',
  'monitoring',
  'kubernetes',
  'soak',
];
const suites = process.env.HOOKLINE_TEST_SUITE?.split(',');

const quick = {
  testMatch: ['<rootDir>/test/**/*.test.ts'],
  testPathIgnorePatterns: [
    '/node_modules/',
    '\\.slow\\.test\\.ts$',
    ...folders.map((name) => `<rootDir>/test/${name}/`),
  ],
  testTimeout: 120_000,
};
const long = {
  // The tests of the suite `slow` stay beside their subjects.
  testMatch: suites?.map(
    (name) => `<rootDir>/test/${name === 'slow' ? '**/*.slow' : `${name}/**/*`}.test.ts`,
  ),
  testTimeout: 600_000,
};

/** The faults measure time, and the soak loads the machine by itself. */
const WORKERS = { faults: 2, soak: 1 };

export default {
  ...(suites ? long : quick),
  // One more than there are cores, since a test often waits for real time to pass.
  maxWorkers: WORKERS[suites] ?? 3,
  testEnvironment: '<rootDir>/test/support/jest-environment.js',
  runtime: '<rootDir>/test/support/jest-runtime.js',
  roots: ['<rootDir>/test'],
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  transform: { '\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  // Agenda leaves a timer behind for every job it has run.
  forceExit: true,
};
