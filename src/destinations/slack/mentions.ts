// https://docs.slack.dev/messaging/formatting-message-text

export function validateMention(mention: string): string | undefined {
  if (/^(?:@?(?:all|here|channel|everyone)|[UWS][A-Z\d]{6,})$/.test(mention)) return undefined;
  return `expected "here", "channel", a member's id (U…) or a user group's (S…), found ${JSON.stringify(mention)}`;
}

function formatMention(mention: string): string {
  if (/^[UW]/.test(mention)) return `<@${mention}>`;
  if (mention.startsWith("S")) return `<!subteam^${mention}>`;
  return `<!${mention.replace("@", "").replace("all", "channel")}>`;
}

export function formatMentions(mentions: readonly string[]): string {
  return [...new Set(mentions.map(formatMention))].join(" ");
}
