import { z } from "zod";
import { createEventNotification } from "../event.ts";
import { parsePayload } from "../payload.ts";
import * as field from "./field-schemas.ts";
import type { GitHubEventParser } from "./github-event.ts";
import { pullRequestParser } from "./pull-request.ts";
import { releaseParser } from "./release.ts";
import { workflowRunParser } from "./workflow-run.ts";

/** Keyed by the value of `X-GitHub-Event`. */
export const EVENT_PARSERS: ReadonlyMap<string, GitHubEventParser> = new Map([
  ["pull_request", pullRequestParser],
  ["release", releaseParser],
  ["workflow_run", workflowRunParser],
]);

const envelopeSchema = z.object(
  {
    action: field.string,
    sender: field.login,
    repository: field.optionalObject({ full_name: field.string, private: field.boolean }),
  },
  "expected a JSON object",
);

/** Returns undefined for an unsupported action. */
export function parseGitHubEvent(name: string, json: unknown, source: string, deliveryId?: string) {
  const { action, sender, repository } = parsePayload(envelopeSchema, json);
  const fullName = repository.full_name;
  const details = EVENT_PARSERS.get(name)?.parse(json, { action, sender, repository: fullName });
  if (details === undefined) return undefined;
  return createEventNotification(source, {
    ...details,
    author: sender,
    facts: { Repository: fullName, ...details.facts },
    attributes: { repository: fullName, private: String(repository.private), sender, ...details.attributes },
    senderId: deliveryId,
  });
}
