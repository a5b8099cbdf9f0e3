import { z } from "zod";
import { validateRedisUrl } from "../../redis/url.ts";
import { MESSAGE_NOTIFICATION_SCHEMA, parseMessage } from "../message/parser.ts";
import { defineSourceType } from "../source-type.ts";
import { StreamConsumer } from "./stream-consumer.ts";

const nameSchema = z.string().trim().min(1, "expected a name");

export const homerunStreamSourceType = defineSourceType({
  name: "homerun_stream",
  shape: {
    // Required, because homerun's services use different defaults.
    streams: z.preprocess(
      (value: string | readonly string[]) => (typeof value === "string" ? value.split(",") : value),
      z.array(nameSchema, "expected a list of names").min(1, "expected at least one name"),
    ),
    group: nameSchema.optional(),
  },
  secrets: { redis_url: { isRequired: true, validate: validateRedisUrl } },
  schemas: [MESSAGE_NOTIFICATION_SCHEMA],
  matrixAttribute: "system",
  parseSavedPayload: parseMessage,
  create({ redis_url: url, streams, group }, source) {
    const settings = { source, url, streams: [...new Set(streams)], group: group ?? `alertyg-${source}` };
    return { consumer: new StreamConsumer(settings) };
  },
});
