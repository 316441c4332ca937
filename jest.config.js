const jsc = {
  target: "es2023",
  parser: { syntax: "typescript" },
  experimental: { keepImportAttributes: true },
};

const typescript = {
  testEnvironment: "<rootDir>/test/support/environment.js",
  moduleNameMapper: { "^@kubernetes/client-node$": "<rootDir>/test/support/kubernetes-client.js" },
  extensionsToTreatAsEsm: [".ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc }] },
};

const withSandbox = {
  ...typescript,
  globalSetup: "<rootDir>/test/support/global-setup.js",
  globalTeardown: "<rootDir>/test/support/global-teardown.js",
};

const SUBJECTS = "analysis,cli,platform,rollouts,security,stages,traffic,upgrades";

/** Sandbox tests that do not fit in `npm test`: they boot a control plane, kill processes, or take long. */
const EXTENDED = [
  "analysis/experiments",
  "cli/cli",
  "platform/{chart,demo,gateway}",
  "rollouts/{argo-crds,gates,outages}",
  "security/identities",
  "stages/{argo-cd,pipeline,promotion-requests,promotions,pull-requests,stage-outages}",
  "traffic/pod-labels",
  "upgrades/ibu-upgrade",
];

/** Tests that are kept with their subject, but do not fit in CI. */
const SLOW = [
  "cli/{hand-back,lint,retire}",
  "platform/replaced-tools",
  "stages/{github-reporting,image-selection,kargo-vectors}",
  "traffic/{alb-histories,clusters,routed-histories}",
];

/** Unit tests that run many real programs, and so do not fit in `npm test` either. */
const EXTENDED_UNITS = [
  "services/ibu/src/{prep/prep,host/upgrade}.test.ts",
  "services/stages/src/{reconcilers/warehouses/git/index,steps/git/push,steps/pull-requests/steps}.test.ts",
  "packages/workers/src/pool.test.ts",
];

const inTest = (pattern) => `<rootDir>/test/${pattern}.test.ts`;

export default {
  testTimeout: 180_000,
  // Sandbox tests often wait, so a third worker keeps two cores busy. More would starve the API server.
  maxWorkers: 3,
  // A worker keeps some of every file's modules, and a large one is slow to collect garbage and to spawn programs.
  workerIdleMemoryLimit: "512MB",
  maxConcurrency: 8,
  testSequencer: "<rootDir>/test/support/sequencer.js",
  projects: [
    {
      ...typescript,
      displayName: "unit",
      testMatch: [
        "<rootDir>/{packages,services}/*/src/**/*.test.ts",
        inTest("unit/*"),
        ...EXTENDED_UNITS.map((pattern) => `!**/${pattern}`),
      ],
    },
    {
      ...withSandbox,
      displayName: "sandbox",
      testMatch: [
        inTest(`{${SUBJECTS}}/*`),
        ...[...EXTENDED, ...SLOW].map((pattern) => `!**/test/${pattern}.test.ts`),
      ],
    },
    {
      ...withSandbox,
      displayName: "extended",
      testMatch: [...EXTENDED.map(inTest), ...EXTENDED_UNITS.map((pattern) => `<rootDir>/${pattern}`)],
    },
    { ...withSandbox, displayName: "slow", testMatch: ["slow/*", ...SLOW].map(inTest) },
    { ...withSandbox, displayName: "browser", testMatch: [inTest("browser/*")] },
    {
      ...withSandbox,
      displayName: "faults",
      globalSetup: "<rootDir>/test/support/scratch-setup.js",
      testMatch: [inTest("faults/*")],
    },
    { ...withSandbox, displayName: "dataplane", testMatch: [inTest("dataplane/*")] },
    {
      ...withSandbox,
      displayName: "peers",
      globalSetup: "<rootDir>/test/support/scratch-setup.js",
      testMatch: [inTest("peers/*")],
    },
    { ...typescript, displayName: "cluster", testMatch: [inTest("cluster/*")] },
    { ...typescript, displayName: "qemu", testMatch: [inTest("qemu/*")] },
    { ...typescript, displayName: "boot", testMatch: [inTest("boot/*")] },
  ],
};
