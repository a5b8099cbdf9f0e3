import { isAsyncFunction } from "node:util/types";
import { z } from "zod";
import { RequestError } from "../../common/request-error.ts";
import { alertmanagerSourceType } from "../alertmanager/source.ts";
import { hasBasicPassword, hasBearerToken } from "../credentials.ts";
import { MESSAGE_NOTIFICATION_SCHEMA } from "../message/parser.ts";
import { parseJson } from "../parse-json.ts";
import { PayloadError } from "../payload.ts";
import { defineSourceType } from "../source-type.ts";
import { parseNotificationInput } from "./parser.ts";
import type { Post, SourceFunctions } from "./public-types.ts";

const createSyncFunctionSchema = <Fn>() =>
  z.custom<Fn>(
    (value) => typeof value === "function" && !isAsyncFunction(value),
    "expected a function that is not async",
  );

/** A source whose `read` function is supplied through the library. It is not available in a config file. */
export const customSourceType = defineSourceType({
  name: "function",
  shape: {
    read: createSyncFunctionSchema<SourceFunctions["read"]>(),
    verify: createSyncFunctionSchema<SourceFunctions["verify"]>().optional(),
  },
  secrets: { secret: { isRequired: true } },
  schemas: [MESSAGE_NOTIFICATION_SCHEMA, ...alertmanagerSourceType.schemas],
  matrixAttribute: "system",
  // A dry run has no request to pass to `read`, so its payload is the value that `read` would return.
  parseSavedPayload: (json, source) => parseNotificationInput(json, source),
  create: ({ read, verify, secret }, source) => ({
    webhook: {
      authorize(getHeader) {
        if (verify || hasBearerToken(getHeader, secret) || hasBasicPassword(getHeader, secret)) return;
        throw new RequestError("unauthorized", "expected the source's secret, as Authorization: Bearer …");
      },
      parseBody(body, getHeader) {
        const post: Post = { body, header: (name) => getHeader(name.toLowerCase()), secret: secret.reveal() };
        if (verify && !isVerified(verify, post)) {
          throw new RequestError("bad_signature", "the signature does not match");
        }
        const json = parseJson(body);
        let input: unknown;
        try {
          input = read(json, post);
        } catch (error) {
          throw new PayloadError(error instanceof Error ? error.message : String(error));
        }
        return input === undefined ? undefined : parseNotificationInput(input, source);
      },
    },
  }),
});

/** Only `true` counts: a promise is truthy, and `timingSafeEqual` throws for a signature of the wrong length. */
function isVerified(verify: (post: Post) => unknown, post: Post): boolean {
  try {
    return verify(post) === true;
  } catch {
    return false;
  }
}
