import { isObject } from "../../common/json.ts";
import { RequestError } from "../../common/request-error.ts";
import { verifySignature } from "../credentials.ts";
import { parseJson } from "../parse-json.ts";
import { PayloadError } from "../payload.ts";
import { defineSourceType, type GetHeader } from "../source-type.ts";
import { EVENT_PARSERS, parseGitHubEvent } from "./parser.ts";

const SIGNATURE_HEADER = "x-hub-signature-256";
const SIGNATURE_PREFIX = "sha256=";

export const githubSourceType = defineSourceType({
  name: "github",
  shape: {},
  secrets: { secret: { isRequired: true } },
  isPublic: true,
  schemas: [...EVENT_PARSERS.values()].flatMap(({ schemas }) => schemas),
  parseSavedPayload(json, source) {
    // GitHub names the event only in a header, but each supported payload has a key with that name.
    const name = EVENT_PARSERS.keys().find((key) => isObject(json) && key in json);
    return name === undefined ? undefined : parseGitHubEvent(name, json, source);
  },
  create: ({ secret }, source) => ({
    webhook: {
      acceptsFormBody: true,
      authorize(getHeader) {
        if (getHeader(SIGNATURE_HEADER)?.startsWith(SIGNATURE_PREFIX)) return;
        const message = "expected X-Hub-Signature-256: sha256=…; set a secret on the GitHub webhook";
        throw new RequestError("bad_signature", message);
      },
      parseBody(body, getHeader) {
        const signature = getHeader(SIGNATURE_HEADER)?.slice(SIGNATURE_PREFIX.length) ?? "";
        if (!verifySignature(secret, signature, body)) {
          const message = "X-Hub-Signature-256 does not match; the webhook must use the source's secret";
          throw new RequestError("bad_signature", message);
        }
        const name = getHeader("x-github-event");
        if (!name) throw new PayloadError("the X-GitHub-Event header is missing");
        if (!EVENT_PARSERS.has(name)) return undefined;
        const json = parseJson(extractJson(body, getHeader));
        return parseGitHubEvent(name, json, source, getHeader("x-github-delivery"));
      },
    },
  }),
});

function extractJson(body: Buffer, getHeader: GetHeader): Buffer {
  if (!/x-www-form-urlencoded/i.test(getHeader("content-type") ?? "")) return body;
  const payload = new URLSearchParams(body.toString()).get("payload");
  if (payload === null) throw new PayloadError("missing from the form", "payload");
  return Buffer.from(payload);
}
