import { execSync } from "node:child_process";

/** Builds dist/ once for the tests that run the real process. `npm run lint` checks the types. */
export function setup(): void {
  execSync("npm run --silent build -- --noCheck", {
    cwd: new URL("../..", import.meta.url),
    stdio: "inherit",
  });
}
