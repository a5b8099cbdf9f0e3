import { randomBytes } from "node:crypto";
import { text as readAll } from "node:stream/consumers";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";
import { listenOnLoopback } from "../loopback.ts";
import { findProgram } from "../programs.ts";
import { createSelfSignedCertificate } from "../tls-proxy.ts";
import type { StyledView } from "./mock-webhook.ts";

const OPENSSL = findProgram("openssl");
let defaultCertificate: { key: string; cert: string } | undefined;

export interface ReceivedMail extends StyledView {
  readonly recipients: string[];
  readonly head: string;
  readonly subject: string;
  readonly plain: string;
  readonly html: string;
}

const decodeQuotedPrintable = (text: string) =>
  Buffer.from(
    text
      .replace(/=\r\n/g, "")
      .replace(/=([\dA-F]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    "latin1",
  ).toString();

function getMimePart(raw: string, type: string): string {
  const [, head = "", body = ""] =
    new RegExp(
      `((?:^.+\r\n)*Content-Type: ${type}.*\r\n(?:.+\r\n)*)\r\n([^]*?)(?:\r\n----_Nm|(?![^]))`,
      "m",
    ).exec(raw) ?? [];
  if (/Encoding: base64/.test(head)) return Buffer.from(body, "base64").toString();
  return /Encoding: quoted-printable/.test(head) ? decodeQuotedPrintable(body) : body;
}

function parseMail(raw: string, recipients: string[]): ReceivedMail {
  const head = raw.slice(0, raw.indexOf("\r\n\r\n")).replace(/\r\n(?=[ \t])/g, "");
  const subject = (/^Subject: (.*)/m.exec(head)?.[1] ?? "").replace(
    /=\?UTF-8\?([QB])\?(.*?)\?=(?: (?==\?))?/g,
    (_, kind, word) =>
      kind === "B"
        ? Buffer.from(word, "base64").toString()
        : decodeQuotedPrintable(word.replaceAll("_", " ")),
  );
  const [plain, html] = [getMimePart(raw, "text/plain"), getMimePart(raw, "text/html")];
  const links = [...html.matchAll(/href="([^"]*)"/g)].map(([, url = ""]) => url.replaceAll("&amp;", "&"));
  const mentions = recipients.filter((address) => address.startsWith("oncall@"));
  return {
    recipients,
    head,
    subject,
    plain,
    html,
    text: `${subject}\n${plain}`,
    links,
    mentions,
    styles: html.match(/<(?!br>)\w+/g) ?? [],
  };
}

const createSmtpError = (responseCode: number, text: string) =>
  Object.assign(new Error(text), { responseCode });

/** A real SMTP server on loopback. By default, it offers STARTTLS and requires a password. */
export class MailServer {
  readonly password = randomBytes(12).toString("hex");
  readonly secrets = [this.password];
  readonly messages: ReceivedMail[] = [];
  readonly violations: string[] = [];
  /** For each login, whether it was encrypted. */
  readonly logins: boolean[] = [];
  /** Returns the SMTP reply code that rejects the recipient, or undefined to accept it. */
  rejectRecipient: (address: string, acceptedCount: number) => number | undefined = () => undefined;
  readonly #faults: (Error | "hang")[] = [];
  readonly #server: SMTPServer;
  port = 0;

  constructor(options: SMTPServerOptions = {}) {
    // Without openssl, smtp-server uses its built-in certificate and prints a warning.
    if (OPENSSL) defaultCertificate ??= createSelfSignedCertificate(OPENSSL);
    this.#server = new SMTPServer({
      ...defaultCertificate,
      closeTimeout: 10,
      disableReverseLookup: true,
      allowInsecureAuth: true,
      onAuth: ({ username, password }, { secure }, done) => {
        this.logins.push(secure);
        done(password === this.password ? null : createSmtpError(535, `${password} is wrong`), {
          user: username,
        });
      },
      onRcptTo: ({ address }, { envelope }, done) => {
        const code = this.rejectRecipient(address, envelope.rcptTo.length);
        done(code ? createSmtpError(code, "Recipient rejected") : null);
      },
      onData: async (stream, { envelope }, done) => {
        const raw = await readAll(stream).catch(() => undefined);
        if (raw === undefined) return;
        const fault = this.#faults.shift();
        if (fault) return fault === "hang" ? undefined : done(fault);
        const mail = parseMail(
          raw,
          envelope.rcptTo.map(({ address }) => address),
        );
        if (/[^\r\n]{999}/.test(raw)) this.violations.push("a line of over 998 characters");
        if (Buffer.byteLength(mail.html) > 102_000) this.violations.push("Gmail would clip it");
        if (/^Bcc:/im.test(mail.head)) this.violations.push("BCC in a header");
        this.messages.push(mail);
        done();
      },
      ...options,
    }).on("error", () => {});
  }

  get settings() {
    const server = { type: "email", host: "127.0.0.1", port: this.port, tls_skip_verify: true };
    return {
      ...server,
      username: "alerts",
      password: this.password,
      from: "alertyG <alerts@example.com>",
      to: "ops@example.com",
    };
  }

  get text(): string {
    return this.messages.map((message) => message.text).join("\n");
  }

  async listen(): Promise<this> {
    this.port = await listenOnLoopback(this.#server.server);
    return this;
  }

  /** Sets the response to the DATA of the next `times` emails. */
  injectFault(fault: "hang" | { status: number; body?: string }, { times = 1 } = {}): void {
    this.#faults.push(
      ...Array(times).fill(fault === "hang" ? fault : createSmtpError(fault.status, fault.body ?? "No")),
    );
  }

  close(): Promise<void> {
    return new Promise((resolve) => this.#server.close(resolve));
  }
}
