// Browser tests wait for conditions, not for time to pass: these limits only end a test that has failed.
const patience = 120_000;

export default {
  test: {
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.ts"] } },
      {
        test: {
          name: "browser",
          include: ["browser/*.test.js"],
          globalSetup: "browser/traces.js",
          fileParallelism: false,
          testTimeout: 2 * patience,
          hookTimeout: patience,
          expect: { poll: { timeout: patience / 2 } },
        },
      },
    ],
  },
};
