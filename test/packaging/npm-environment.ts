import { join } from "node:path";

export const PROJECT_DIRECTORY = join(import.meta.dirname, "../..");

/** The variables for an install outside the checkout. */
export function createNpmEnvironment() {
  // `npm test` passes this checkout's own npm settings down in variables.
  const outside = Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_ENV$)/.test(name));
  return {
    ...Object.fromEntries(outside),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
  };
}
