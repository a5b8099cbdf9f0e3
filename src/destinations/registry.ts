import type { DestinationType } from "./destination-type.ts";
import { discord } from "./discord/discord.ts";
import { email } from "./email/email.ts";
import { googleChat } from "./google-chat/google-chat.ts";
import { homerun } from "./homerun/homerun.ts";
import { homerunStream } from "./homerun/homerun-stream.ts";
import { slack } from "./slack/slack.ts";
import { teams } from "./teams/teams.ts";
import { webhook } from "./webhook/webhook.ts";

const TYPES = [googleChat, discord, slack, teams, webhook, email, homerun, homerunStream] as const;

export type RegisteredDestinationType = (typeof TYPES)[number];

export const DESTINATION_TYPES: ReadonlyMap<string, DestinationType> = new Map(
  TYPES.map((type) => [type.name, type]),
);

/** Selects the type of a destination that does not set `type`, by the URL's host. The default is Google Chat. */
export function detectDestinationType(webhookUrl: string | undefined): DestinationType {
  const hostname = URL.parse(webhookUrl ?? "")?.hostname ?? "";
  return TYPES.find((type) => type.hostPattern?.test(hostname)) ?? googleChat;
}

/** A chat's web page may respond to a POST with 200, which would be counted as a delivery. */
export function validateNotWebUiUrl(value: string): string | undefined {
  const url = URL.parse(value);
  const hint =
    url && TYPES.find(({ webUi }) => webUi?.pattern.test(url.hostname + url.pathname))?.webUi?.hint;
  return hint ? `this is the URL of the chat's web page, not a webhook; ${hint}` : undefined;
}
