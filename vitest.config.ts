import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Imports a CommonJS module's default export as Node.js does.
    deps: { interopDefault: false },
    globalSetup: "test/support/build.ts",
    // Many tests wait for child processes and timers, so one worker does not keep a core busy.
    maxWorkers: 2 * availableParallelism(),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      { extends: true, test: { name: "main", include: ["test/**/*.test.ts"], exclude: ["test/packaging"] } },
      { extends: true, test: { name: "packaging", include: ["test/packaging/*.test.ts"] } },
    ],
  },
});
