import { z } from "zod";
import { createEnumSchema, createIntegerSchema } from "../../common/schemas.ts";
import type { SettingProblem } from "../../common/settings.ts";
import { computeShortHash } from "../../model/notification.ts";
import { defineDestinationType } from "../destination-type.ts";
import { createTlsOptions, TLS_SECRETS, TLS_SHAPE, validateTls } from "../transport/tls.ts";
import { EXPECTED_MAILBOX, mailboxListSchema, mailboxSchema, parseMailbox } from "./addresses.ts";
import { EMAIL_FORMAT, MAX_PART_BYTES } from "./email-format.ts";
import type { SmtpSender } from "./smtp.ts";

// Applied to every server. Exchange Online accepts 30 messages a minute from one mailbox:
// https://learn.microsoft.com/en-us/exchange/troubleshoot/send-emails/smtp-submission-improvements
const INTERVAL_MS = 2000;
// https://www.rfc-editor.org/rfc/rfc8314#section-7.3
const PORTS = { starttls: 587, implicit: 465, none: 25 } as const;

const HOST = z.union(
  [z.ipv6(), z.string().regex(/^[\w.-]+$/)],
  "expected a hostname or an IP address, without a scheme or a port",
);

export const email = defineDestinationType({
  name: "email",
  shape: {
    host: HOST,
    port: createIntegerSchema(1, 65_535).optional(),
    tls: createEnumSchema(["starttls", "implicit", "none"]).optional(),
    username: z.string().min(1, "expected a name").optional(),
    from: mailboxSchema,
    to: mailboxListSchema,
    cc: mailboxListSchema,
    bcc: mailboxListSchema,
    ...TLS_SHAPE,
  },
  secrets: { password: { isRequired: false }, ...TLS_SECRETS },
  validateMention: (mention) =>
    parseMailbox(mention) ? undefined : `${EXPECTED_MAILBOX}, found ${JSON.stringify(mention)}`,
  validateSettings(settings) {
    const { tls, username, password, to, cc, bcc } = settings;
    const problems: SettingProblem[] = validateTls(settings);
    if (to.length + cc.length + bcc.length === 0)
      problems.push(["to", "is missing; set at least one address in to, cc or bcc"]);
    if (username && !password) problems.push(["password", "is missing; username requires it"]);
    if (password && !username) problems.push(["username", "is missing; password requires it"]);
    if (password && tls === "none")
      problems.push(["tls", 'is "none", which would send the password unencrypted']);
    return problems;
  },
  create(settings) {
    const { host, username, password, from, to, cc, bcc } = settings;
    const security = settings.tls ?? (settings.port === PORTS.implicit ? "implicit" : "starttls");
    const port = settings.port ?? PORTS[security];
    const login = username && password ? { user: username, pass: password.reveal() } : undefined;
    const smtp = { host, port, security, tls: createTlsOptions(settings), login, from, to, cc, bcc };
    let sender: Promise<SmtpSender> | undefined;
    return {
      rateLimitKey: `email:${computeShortHash(`${host.toLowerCase()}:${port}/${username ?? from.address}`)}`,
      intervalMs: INTERVAL_MS,
      messageBytes: MAX_PART_BYTES,
      format: EMAIL_FORMAT,
      hasThreads: true,
      async send(request) {
        sender ??= import("./smtp.ts").then(({ SmtpSender }) => new SmtpSender(smtp));
        return (await sender).send(request);
      },
    };
  },
});
