import { z } from "zod";
import { defineDestinationType } from "../destination-type.ts";
import { tryParseJson } from "../json-body.ts";
import { createHttpSender, validateHeaderValue } from "../transport/http-sender.ts";
import { WEBHOOK_URL } from "../transport/webhook-url.ts";
import { HOMERUN_PROPERTIES } from "./homerun-format.ts";

const ERROR_BODY = z.object({ message: z.string() });

export const homerun = defineDestinationType({
  name: "homerun",
  shape: {},
  secrets: { webhook_url: WEBHOOK_URL, token: { isRequired: false, validate: validateHeaderValue } },
  validateMention: () => "a homerun message cannot mention anyone",
  create({ webhook_url, token }) {
    const secrets = token ? [token.reveal().trim()] : [];
    return {
      ...HOMERUN_PROPERTIES,
      send: createHttpSender({
        url: new URL(webhook_url.reveal()),
        // The current homerun server reads only `authorization`, and the previous one only `x-auth-token`.
        headers: token && { authorization: `Bearer ${secrets[0]}`, "x-auth-token": `${secrets[0]}` },
        secrets,
        parseResponse: ({ text }) => ({ detail: tryParseJson(ERROR_BODY, text)?.message }),
      }),
    };
  },
});
