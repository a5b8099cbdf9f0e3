import { z } from "zod";

export interface Mailbox {
  readonly name: string;
  readonly address: string;
}

const ADDRESS = String.raw`[^\s\p{Cc}<>()[\]\\,;:"@]+@[^\s\p{Cc}<>()[\]\\,;:"@]+`;
const MAILBOX = new RegExp(String.raw`^(?:(${ADDRESS})|"?([^\p{Cc}<>"]*?)"? *<(${ADDRESS})>)$`, "u");
// A comma after an address separates mailboxes. One in a name, as in "Ops, EU <ops@example.com>", does not.
const SEPARATOR = /(?<=@[^\s,;"]+\s*)[,;](?=(?:[^"]*"[^"]*")*[^"]*$)/;

export const EXPECTED_MAILBOX = 'expected one address, such as "ops@example.com" or "Ops <ops@example.com>"';

export function parseMailbox(text: string): Mailbox | undefined {
  const [, bare, name = "", address = bare] = MAILBOX.exec(text.trim()) ?? [];
  return address === undefined || SEPARATOR.test(text) ? undefined : { name, address };
}

export const mailboxSchema = z.string().transform((text, context) => {
  const parsed = parseMailbox(text);
  if (parsed === undefined) context.issues.push({ code: "custom", message: EXPECTED_MAILBOX, input: text });
  return parsed ?? z.NEVER;
});

const splitAddresses = (item: unknown): unknown =>
  typeof item === "string" ? item.replace(/[,;]\s*$/, "").split(SEPARATOR) : item;

/** A list or a comma-separated string, like Alertmanager's `to`. */
export const mailboxListSchema = z
  .preprocess(
    (value: string | readonly string[]) => [value].flat().flatMap(splitAddresses),
    z.array(mailboxSchema),
  )
  .default([]);
