import { parsePayload } from "../payload.ts";
import * as field from "./field-schemas.ts";
import {
  ANY_VALUE,
  BOOLEAN_VALUES,
  createExcerpt,
  createNotificationSchema,
  type GitHubEventParser,
} from "./github-event.ts";

/** GitHub has no `merged` action. It sends `closed`, with `pull_request.merged` set. */
const HEADLINES = new Map([
  ["opened", "Pull request opened"],
  ["reopened", "Pull request reopened"],
  ["ready_for_review", "Ready for review"],
  ["review_requested", "Review requested"],
  ["merged", "Pull request merged"],
  ["closed", "Pull request closed"],
]);

const schema = field.object({
  pull_request: field.object({
    number: field.number,
    title: field.string,
    body: field.string,
    html_url: field.string,
    updated_at: field.string,
    user: field.login,
    draft: field.boolean,
    merged: field.boolean,
    head: field.optionalObject({ ref: field.string }),
    base: field.optionalObject({ ref: field.string }),
    additions: field.number,
    deletions: field.number,
    changed_files: field.number,
  }),
  requested_reviewer: field.login,
  requested_team: field.optionalObject({ slug: field.string }),
});

const getSeverity = (action: string): string => (action === "merged" ? "success" : "info");

export const pullRequestParser: GitHubEventParser = {
  schemas: [...HEADLINES.keys()].map((action) =>
    createNotificationSchema(`pull_request.${action}`, {
      author: ANY_VALUE,
      base_branch: ANY_VALUE,
      draft: BOOLEAN_VALUES,
      severity: [getSeverity(action)],
      ...(action === "review_requested" && { requested_reviewer: ANY_VALUE, requested_team: ANY_VALUE }),
    }),
  ),
  parse(json, envelope) {
    if (!HEADLINES.has(envelope.action)) return undefined;
    const { pull_request: pull, requested_reviewer, requested_team } = parsePayload(schema, json);
    const action = envelope.action === "closed" && pull.merged ? "merged" : envelope.action;
    const isClosed = envelope.action === "closed";
    const fileCount = pull.changed_files;
    return {
      type: `pull_request.${action}`,
      title: `${HEADLINES.get(action)}: ${envelope.repository}#${pull.number ?? ""} ${pull.title}`,
      text: isClosed ? "" : createExcerpt(pull.body),
      url: pull.html_url,
      time: pull.updated_at,
      facts: {
        Reviewer: requested_reviewer,
        Team: requested_team.slug,
        "Opened by": pull.user === envelope.sender ? "" : pull.user,
        Branch: [pull.head.ref, pull.base.ref].filter(Boolean).join(" → "),
        Changes: fileCount
          ? `+${pull.additions ?? 0} −${pull.deletions ?? 0} in ${fileCount} ${fileCount === 1 ? "file" : "files"}`
          : "",
        State: pull.draft ? "draft" : "",
      },
      attributes: {
        author: pull.user,
        base_branch: pull.base.ref,
        draft: String(pull.draft),
        requested_reviewer,
        requested_team: requested_team.slug,
        severity: getSeverity(action),
      },
    };
  },
};
