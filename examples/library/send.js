// Reports a finished job to a chat, and exits with code 1 if that fails.
// With WEBHOOK_URL it posts to Google Chat, Slack, Discord or Teams. Without it, it prints the card.
import { send } from "alertyg";

const results = await send(
  { title: "Backup finished", message: "412 GB in 9 minutes", system: "db-1" },
  { chat: { webhook_url: process.env.WEBHOOK_URL ?? "stdout:" } },
  { signal: AbortSignal.timeout(30_000) },
);

for (const { destination, status, reason = "" } of results) {
  console.error(`${destination}: ${status} ${reason}`);
  if (status !== "sent") process.exitCode = 1;
}
