import { parsePayload } from "../payload.ts";
import * as field from "./field-schemas.ts";
import { ANY_VALUE, createNotificationSchema, type GitHubEventParser } from "./github-event.ts";

const TYPE = "workflow_run.completed";

/** A failed run is not `critical`, because that would mention the person on call. */
const CONCLUSIONS = new Map<string, readonly [description: string, severity: string]>([
  ["success", ["succeeded", "success"]],
  ["failure", ["failed", "warning"]],
  ["timed_out", ["timed out", "warning"]],
  ["startup_failure", ["failed to start", "warning"]],
  ["action_required", ["needs action", "warning"]],
  ["cancelled", ["cancelled", "info"]],
  ["skipped", ["skipped", "info"]],
  ["stale", ["went stale", "info"]],
  ["neutral", ["completed", "info"]],
]);

const getConclusion = (conclusion: string) => CONCLUSIONS.get(conclusion) ?? (["completed", "info"] as const);

const schema = field.object({
  workflow: field.optionalObject({ name: field.string }),
  workflow_run: field.object({
    name: field.string,
    display_title: field.string,
    conclusion: field.string,
    event: field.string,
    head_branch: field.string,
    head_sha: field.string,
    head_commit: field.optionalObject({ message: field.string }),
    html_url: field.string,
    updated_at: field.string,
    actor: field.login,
    run_number: field.number,
    run_attempt: field.number,
  }),
});

export const workflowRunParser: GitHubEventParser = {
  schemas: [
    createNotificationSchema(
      TYPE,
      {
        workflow: ANY_VALUE,
        conclusion: [...CONCLUSIONS.keys(), ""],
        trigger: ANY_VALUE,
        branch: ANY_VALUE,
        actor: ANY_VALUE,
        severity: ["success", "warning", "info"],
      },
      ({ conclusion = "" }) => getConclusion(conclusion)[1],
    ),
  ],
  parse(json, { action, repository, sender }) {
    if (action !== "completed") return undefined;
    const { workflow, workflow_run: run } = parsePayload(schema, json);
    const [description, severity] = getConclusion(run.conclusion);
    // A workflow's `run-name` can give each run a different name.
    const name = workflow.name || run.name;
    const attempt = (run.run_attempt ?? 1) > 1 ? `, attempt ${run.run_attempt}` : "";
    return {
      type: TYPE,
      title: `Workflow ${description}: ${name} in ${repository}`,
      text: run.display_title || (run.head_commit.message.split("\n", 1)[0] ?? ""),
      url: run.html_url,
      time: run.updated_at,
      facts: {
        Branch: run.head_branch,
        Commit: run.head_sha.slice(0, 7),
        Trigger: run.event,
        Run: run.run_number ? `#${run.run_number}${attempt}` : "",
      },
      attributes: {
        workflow: name,
        conclusion: run.conclusion,
        trigger: run.event,
        branch: run.head_branch,
        actor: run.actor || sender,
        severity,
      },
    };
  },
};
