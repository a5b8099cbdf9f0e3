import { parsePayload } from "../payload.ts";
import * as field from "./field-schemas.ts";
import {
  ANY_VALUE,
  BOOLEAN_VALUES,
  createExcerpt,
  createNotificationSchema,
  type GitHubEventParser,
} from "./github-event.ts";

const TYPE = "release.published";

const schema = field.object({
  release: field.object({
    tag_name: field.string,
    name: field.string,
    body: field.string,
    html_url: field.string,
    published_at: field.string,
    prerelease: field.boolean,
  }),
});

export const releaseParser: GitHubEventParser = {
  schemas: [
    createNotificationSchema(TYPE, { tag: ANY_VALUE, prerelease: BOOLEAN_VALUES, severity: ["info"] }),
  ],
  parse(json, { action, repository }) {
    if (action !== "published") return undefined;
    const { release } = parsePayload(schema, json);
    const { tag_name: tag, prerelease } = release;
    return {
      type: TYPE,
      title: `${prerelease ? "Pre-release" : "Release"} published: ${repository} ${release.name || tag}`,
      text: createExcerpt(release.body),
      url: release.html_url,
      time: release.published_at,
      facts: { Tag: tag },
      attributes: { tag, prerelease: String(prerelease), severity: "info" },
    };
  },
};
