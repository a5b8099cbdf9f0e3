// Imported on the first send, so that other configurations do not load nodemailer. Both modules are documented
// entry points (https://nodemailer.com/extras/smtp-connection/); `createTransport` hides the session's steps.
import { addAbortListener } from "node:events";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import type { NodemailerError } from "nodemailer";
import MailComposer from "nodemailer/lib/mail-composer";
import SMTPConnection, { type SMTPConnectionEnvelope } from "nodemailer/lib/smtp-connection";
import { computeShortHash } from "../../model/notification.ts";
import type { AttemptResult, SendRequest } from "../destination.ts";
import { formatRedactedError } from "../transport/redacted-error.ts";
import type { TlsOptions } from "../transport/tls.ts";
import { type Mailbox, parseMailbox } from "./addresses.ts";
import type { Mail } from "./email-format.ts";

// A 4xx for one recipient defers the email for all, so that none gets it twice, for at most this many attempts.
const MAX_DEFERRALS = 2;
// The remaining recipients need another transaction: https://www.rfc-editor.org/rfc/rfc5321#section-4.5.3.1.10
const TOO_MANY_RECIPIENTS = 452;

export interface SmtpSettings {
  readonly host: string;
  readonly port: number;
  readonly security: "starttls" | "implicit" | "none";
  readonly tls: TlsOptions | undefined;
  readonly login: { readonly user: string; readonly pass: string } | undefined;
  readonly from: Mailbox;
  readonly to: Mailbox[];
  readonly cc: Mailbox[];
  readonly bcc: Mailbox[];
}

/** `rejections` is set once the server has accepted the email for a recipient. A retry would then repeat it. */
type Progress = { rejections?: NodemailerError[] };

const isTemporary = ({ responseCode = 400 }: NodemailerError): boolean => responseCode < 500;
const isOverLimit = ({ responseCode }: NodemailerError): boolean => responseCode === TOO_MANY_RECIPIENTS;
const formatRejections = (errors: readonly NodemailerError[]): string =>
  errors.map(({ recipient, response }) => `${recipient} (${response})`).join(", ");

/** Opens a connection for each attempt. nodemailer (11.4.4 or later) bounds the size and number of replies. */
export class SmtpSender {
  readonly #settings: SmtpSettings;
  readonly #secrets: readonly string[];
  /** For each address, the number of 4xx responses since it last received an email. */
  readonly #deferralCounts = new Map<string, number>();

  constructor(settings: SmtpSettings) {
    this.#settings = settings;
    const { user = "", pass = "" } = settings.login ?? {};
    const encoded = [pass, `\0${user}\0${pass}`].map((text) => Buffer.from(text).toString("base64"));
    this.#secrets = settings.login ? [pass, ...encoded] : [];
  }

  async send(request: SendRequest): Promise<AttemptResult> {
    const { host, port, security, tls } = this.#settings;
    const { timeoutMs, signal } = request;
    const connection = new SMTPConnection({
      host,
      port,
      tls,
      secure: security === "implicit",
      requireTLS: security === "starttls",
      ignoreTLS: security === "none",
      connectionTimeout: timeoutMs,
      greetingTimeout: timeoutMs,
      socketTimeout: timeoutMs,
      socketCloseTimeout: 0,
    });
    const { promise: failure, reject } = Promise.withResolvers<never>();
    using _listener = signal && addAbortListener(signal, () => reject(new Error("alertyG is stopping")));
    connection.on("error", reject);
    using _timer = setTimeout(() => reject(new Error(`no response within ${timeoutMs} ms`)), timeoutMs);
    const progress: Progress = {};
    try {
      await Promise.race([this.#runSession(connection, request, progress), failure]);
      connection.quit();
    } catch (error) {
      if (progress.rejections === undefined) return this.#classifyError(error as NodemailerError);
    } finally {
      connection.close();
    }
    if (!progress.rejections?.length) return { kind: "sent" };
    const text = `not delivered to ${formatRejections(progress.rejections)}`;
    return { kind: "sent", partialFailure: formatRedactedError(text, { secrets: this.#secrets }) };
  }

  async #runSession(connection: SMTPConnection, request: SendRequest, progress: Progress): Promise<void> {
    const { login, from, to: configuredTo, cc, bcc } = this.#settings;
    const mail = JSON.parse(request.body) as Mail;
    const to = [...configuredTo, ...mail.mentions.flatMap((mention) => parseMailbox(mention) ?? [])];
    const message = await buildMimeMessage(mail, { from, to, cc });
    await promisify(connection.connect.bind(connection))();
    if (login) await promisify(connection.login.bind(connection))({ ...login });

    request.onRequestSent();
    const sendEnvelope = promisify(connection.send.bind(connection));
    const mailFrom = { from: from.address, size: message.length };
    let remaining = [...new Set([...to, ...cc, ...bcc].map(({ address }) => address))];
    while (remaining.length > 0) {
      const envelope: Partial<SMTPConnectionEnvelope> = { ...mailFrom, to: remaining };
      const data = new Readable({
        read: () => {
          // nodemailer reports rejected recipients before the data only on the envelope. Its types declare this
          // field, but its manual does not. Without it, a deferred recipient would be a partial failure.
          const deferrals = progress.rejections ? [] : this.#countDeferrals(envelope.rejectedErrors ?? []);
          // The server discards an email whose connection closes before the end of its data.
          if (deferrals.length > 0)
            return void data.destroy(new Error(`deferred for ${formatRejections(deferrals)}`));
          data.push(message);
          data.push(null);
        },
      });
      const { accepted, rejectedErrors = [] } = await sendEnvelope(envelope, data);
      for (const address of accepted) this.#deferralCounts.delete(address);
      const earlier = progress.rejections?.filter((error) => !isOverLimit(error)) ?? [];
      progress.rejections = [...earlier, ...rejectedErrors];
      remaining = rejectedErrors.filter(isOverLimit).flatMap(({ recipient }) => recipient ?? []);
    }
  }

  /** Counts each temporary rejection, and returns those that may still defer the email. */
  #countDeferrals(errors: readonly NodemailerError[]): NodemailerError[] {
    return errors.filter((error) => {
      if (!isTemporary(error) || isOverLimit(error)) return false;
      const count = (this.#deferralCounts.get(error.recipient ?? "") ?? 0) + 1;
      this.#deferralCounts.set(error.recipient ?? "", count);
      return count <= MAX_DEFERRALS;
    });
  }

  /** https://www.rfc-editor.org/rfc/rfc5321#section-4.2.1 */
  #classifyError(error: NodemailerError): AttemptResult {
    const { command, code, responseCode } = error;
    const lacksStartTls = command === "STARTTLS" && !isTemporary(error);
    const hint = lacksStartTls ? '; the server offers no STARTTLS, so see the "tls" setting' : "";
    const reason = formatRedactedError(error.message, { secrets: this.#secrets }) + hint;
    // EMESSAGE at this command means that the email exceeds the server's advertised SIZE.
    const isTooLarge = command === "MAIL FROM" && (responseCode === 552 || code === "EMESSAGE");
    if (isTooLarge) return { kind: "rejected", reason, scope: "message" };
    if (isTemporary(error)) return { kind: "retry", reason };
    return { kind: "rejected", reason, scope: command === "DATA" ? "message" : "destination" };
  }
}

/** BCC recipients appear only in the SMTP envelope, never in the message. */
function buildMimeMessage(mail: Mail, addresses: Pick<SmtpSettings, "from" | "to" | "cc">): Promise<Buffer> {
  const { subject, text, html, thread } = mail;
  // Clients thread emails that reference the same message id, even if that message does not exist.
  const references = thread && `<${computeShortHash(thread)}@alertyg.invalid>`;
  // Suppresses out-of-office replies: https://www.rfc-editor.org/rfc/rfc3834#section-5
  const headers = { "Auto-Submitted": "auto-generated" };
  return new MailComposer({ ...addresses, subject, text, html, references, headers }).compile().build();
}
