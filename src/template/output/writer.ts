import {
  concatText,
  getSegments,
  retagText,
  TaintFlag,
  type Text,
  tagString,
  toPlainString,
} from "../values/text.ts";
import { fromBytes, toBytes } from "../values/utf8.ts";
import { JsonStack } from "./json-stack.ts";
import { type JsonTransition, JsonWriter } from "./json-writer.ts";
import type { MarkupContext, OutputMode } from "./markup-context.ts";
import { MarkupEscaper } from "./markup-escaper.ts";
import { TextBuffer } from "./text-buffer.ts";

/** A text node of a template, with its cached JSON transition and its quote-escaped variants. */
export class LiteralText {
  readonly text: string;
  jsonTransition: JsonTransition | undefined;
  private readonly escapedVariants: { url?: LiteralText; string?: LiteralText } = {};

  constructor(text: string) {
    this.text = text;
  }

  /** Returns a variant whose quotes cannot terminate the enclosing `context`. */
  escapeQuotes(context: OutputContext): LiteralText {
    this.escapedVariants[context] ??= new LiteralText(
      context === "url"
        ? this.text.replace(/\\?"/g, "%22")
        : this.text.replace(/\\.|"/gs, (match) => (match === '"' ? '\\"' : match)),
    );
    return this.escapedVariants[context];
  }
}

/** An enclosing construct that a quote can terminate: a URL, or any other JSON string. */
export type OutputContext = "url" | "string";

/** Collects the output of one rendering. */
export interface Writer<Result extends Text = string> {
  /** Returns the construct that is open at the end of the output, if a quote can terminate it. */
  getOutputContext?(): OutputContext | undefined;
  writeLiteral(literal: LiteralText): void;
  /** Writes the result of an action. */
  writeValue(text: Text): void;
  /** Fast path for `writeValue(toJson(text))`. Returns false, without writing, if it does not apply. */
  tryWriteJsonString?(text: Text): boolean;
  finish(): Result;
}

class PlainWriter implements Writer {
  private readonly buffer = new TextBuffer();

  writeLiteral({ text }: LiteralText): void {
    this.buffer.append(text);
  }

  writeValue(text: Text): void {
    this.buffer.append(toPlainString(text));
  }

  finish(): string {
    const text = this.buffer.toString();
    // Concatenation can rejoin the bytes of a character that `slice` split.
    return text.isWellFormed() ? text : fromBytes(toBytes(text)).toWellFormed();
  }
}

class MarkupWriter implements Writer {
  private readonly buffer = new TextBuffer();
  private readonly escaper: MarkupEscaper;

  constructor(markup: MarkupContext) {
    this.escaper = new MarkupEscaper(markup);
  }

  getOutputContext(): OutputContext | undefined {
    return this.escaper.context?.escapeUrl ? "url" : undefined;
  }

  writeLiteral(literal: LiteralText): void {
    this.buffer.append(this.escaper.append(literal.text, TaintFlag.literal));
  }

  writeValue(text: Text): void {
    const { buffer, escaper } = this;
    if (typeof text === "string") buffer.append(escaper.append(text, TaintFlag.data));
    else for (const segment of getSegments(text)) buffer.append(escaper.append(segment.text, segment.flags));
  }

  finish(): string {
    this.buffer.append(this.escaper.flush());
    return this.buffer.toString().toWellFormed();
  }
}

/** Rendered text contains markup but no JSON syntax, so its quotes and backslashes are ordinary characters. */
function toRenderedFlags(flags: number): number {
  return flags & TaintFlag.literal ? TaintFlag.trusted : flags & ~(TaintFlag.syntax | TaintFlag.backslashed);
}

/** Does not escape, and preserves the taint flags for the writer that later outputs the result. */
export class TagPreservingWriter implements Writer<Text> {
  private output: Text = "";

  writeLiteral({ text }: LiteralText): void {
    this.output = concatText(this.output, tagString(text, TaintFlag.trusted));
  }

  writeValue(text: Text): void {
    this.output = concatText(this.output, retagText(text, toRenderedFlags));
  }

  finish(): Text {
    return this.output;
  }
}

export function createWriterFactory(output: OutputMode): () => Writer {
  if (output.kind === "plain") return () => new PlainWriter();
  if (output.kind === "markup") return () => new MarkupWriter(output.markup);
  const root = new JsonStack({ resolveMarkup: output.resolveMarkup, cachedCount: 0 });
  return () => new JsonWriter(root);
}

/** Escapes the result of `compileText` as if a template had printed it. */
export function escapeText(text: Text, output: OutputMode): string {
  const writer = createWriterFactory(output)();
  writer.writeValue(text);
  return writer.finish();
}
