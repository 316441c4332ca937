const typescript = {
  testEnvironment: "<rootDir>/test/support/environment.js",
  moduleNameMapper: { "^@kubernetes/client-node$": "<rootDir>/test/support/kubernetes-client.js" },
  extensionsToTreatAsEsm: [".ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
};

const withSandbox = {
  ...typescript,
  globalSetup: "<rootDir>/test/support/global-setup.js",
  globalTeardown: "<rootDir>/test/support/global-teardown.js",
};

const SUBJECTS = "analysis,cli,platform,rollouts,security,stages,traffic,upgrades";

export default {
  testTimeout: 180_000,
  // Sandbox tests mostly wait, so two workers pay off even on two cores; more would starve the API server.
  maxWorkers: 2,
  maxConcurrency: 8,
  projects: [
    {
      ...typescript,
      displayName: "unit",
      testMatch: ["<rootDir>/{packages,services}/*/src/**/*.test.ts", "<rootDir>/test/unit/*.test.ts"],
    },
    { ...withSandbox, displayName: "sandbox", testMatch: [`<rootDir>/test/{${SUBJECTS}}/*.test.ts`] },
    { ...withSandbox, displayName: "slow", testMatch: ["<rootDir>/test/slow/*.test.ts"] },
    { ...withSandbox, displayName: "browser", testMatch: ["<rootDir>/test/browser/*.test.ts"] },
    {
      ...withSandbox,
      displayName: "faults",
      globalSetup: "<rootDir>/test/support/scratch-setup.js",
      testMatch: ["<rootDir>/test/faults/*.test.ts"],
    },
    { ...withSandbox, displayName: "dataplane", testMatch: ["<rootDir>/test/dataplane/*.test.ts"] },
    { ...typescript, displayName: "cluster", testMatch: ["<rootDir>/test/cluster/*.test.ts"] },
    { ...typescript, displayName: "qemu", testMatch: ["<rootDir>/test/qemu/*.test.ts"] },
  ],
};
