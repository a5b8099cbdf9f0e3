import { createHmac, randomUUID } from "node:crypto";
import { createRequire } from "node:module";

/** Every payload of `@octokit/webhooks-examples`, with its event's name. */
export const EXAMPLES = createRequire(import.meta.url)("@octokit/webhooks-examples").flatMap(
  ({ name, examples }) => examples.map((payload) => ({ name, payload })),
);

/** Returns a copy that the caller may modify. */
export function cloneExample(name: string, action?: string) {
  return structuredClone(
    EXAMPLES.find((example) => example.name === name && example.payload.action === action).payload,
  );
}

/** The headers that GitHub sends with this body. */
export function createGitHubHeaders(event: string, body: string, secret: string) {
  return {
    "content-type": "application/json",
    "user-agent": "GitHub-Hookshot/044aadd",
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
}
