import { escapeJson } from "../format/json.ts";
import { unescapeBackslashes } from "../format/quote.ts";
import { consumeSteps } from "../limits.ts";
import { concatText, getSegments, TaintFlag, type Text, tagString, toPlainString } from "../values/text.ts";
import type { JsonStack } from "./json-stack.ts";
import { canFollowString, findContentEnd, hasStructure, sanitizeContent } from "./json-syntax.ts";
import type { MarkupContext } from "./markup-context.ts";
import { MarkupEscaper } from "./markup-escaper.ts";
import { TextBuffer } from "./text-buffer.ts";
import type { LiteralText, OutputContext, Writer } from "./writer.ts";

const UNQUOTED_VALUE =
  /^[ \t\r\n]*(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)[ \t\r\n]*$/;

/** The lexer state: inside a string, or otherwise the last token written. */
type Phase = "in key" | "in value" | "{" | "[" | "," | ":" | "value";

/** The cached effect of a literal. It is reused when the literal is written again in the `from` state. */
export interface JsonTransition {
  readonly from: readonly [JsonStack, Phase, MarkupContext | undefined];
  readonly to: readonly [JsonStack, Phase, MarkupContext | undefined];
  readonly output: string;
}

/**
 * Tracks the JSON that a template writes. Only literals and the output of `json` can add structure. Data is
 * escaped for the markup context of its field, and then for the JSON string.
 */
export class JsonWriter implements Writer {
  private readonly buffer = new TextBuffer();
  private stack: JsonStack;
  private phase: Phase = ":";
  private readonly escaper = new MarkupEscaper(undefined);
  private key = "";
  /** The prefix of a backslash escape that a literal left incomplete. */
  private incompleteEscape = "";
  /** Data written outside a string. It is buffered until the end of the value is known. */
  private unquotedData: Text | undefined;
  /** The origin of the current string's opening quote, or undefined if it came from a text node. */
  private openedBy: "literal" | "function" | undefined;
  /** Whether a string literal in this action opened an inner quote pair, whose closing quote is also content. */
  private inInnerQuotes = false;

  constructor(root: JsonStack) {
    this.stack = root;
  }

  getOutputContext(): OutputContext | undefined {
    if (!this.inString) return undefined;
    return this.escaper.context?.escapeUrl ? "url" : "string";
  }

  writeLiteral(literal: LiteralText): void {
    this.flushBefore(literal.text);
    const { stack, phase, escaper } = this;
    const { context } = escaper;
    const cached = literal.jsonTransition;
    const isCacheable = this.key === "" && this.incompleteEscape === "" && this.openedBy === undefined;
    if (isCacheable && cached?.from[0] === stack && cached.from[1] === phase && cached.from[2] === context) {
      this.stack = cached.to[0];
      this.phase = cached.to[1];
      escaper.context = cached.to[2];
      this.buffer.append(cached.output);
      return;
    }
    const output = this.consumeJson(literal.text, false);
    if (isCacheable && this.key === "" && this.incompleteEscape === "") {
      const to = [this.stack, this.phase, escaper.context] as const;
      literal.jsonTransition = { from: [stack, phase, context], to, output };
    }
    this.buffer.append(output);
  }

  writeValue(text: Text): void {
    if (typeof text === "string") {
      this.writeData(text, TaintFlag.data);
      return;
    }
    // In `"a": {{ .X | default "none" }}`, a literal without JSON structure is an ordinary value.
    const isValue = this.phase === ":" && !hasStructure(text);
    // JSON that is written inside a string opened by a literal is string content.
    let isEmbeddedJson = false;
    this.inInnerQuotes = false;
    for (const { text: segment, flags, unescaped } of getSegments(text)) {
      if (flags & TaintFlag.syntax && this.inString && this.openedBy !== "function") isEmbeddedJson = true;
      if (isEmbeddedJson && flags & (TaintFlag.syntax | TaintFlag.backslashed))
        this.writeData(segment, flags & ~(TaintFlag.syntax | TaintFlag.backslashed));
      else if (flags & TaintFlag.backslashed)
        this.writeData(unescaped ?? unescapeBackslashes(segment), flags & ~TaintFlag.backslashed);
      else if (isValue || !(flags & (TaintFlag.literal | TaintFlag.syntax))) this.writeData(segment, flags);
      else {
        this.flushBefore(segment);
        this.buffer.append(this.consumeJson(segment, !(flags & TaintFlag.syntax)));
        if (flags & TaintFlag.syntax && this.inString) this.openedBy = "function";
      }
    }
  }

  tryWriteJsonString(text: Text): boolean {
    if (this.inString || this.unquotedData !== undefined) return false;
    this.writeString(text, TaintFlag.syntax | TaintFlag.backslashed);
    return true;
  }

  finish(): string {
    this.flushBefore("");
    return (this.buffer.toString() + this.incompleteEscape).toWellFormed();
  }

  private get inString(): boolean {
    return this.phase === "in value" || this.phase === "in key";
  }

  /** Writes all buffered data, before the JSON text `next`. */
  private flushBefore(next: string): void {
    if (this.unquotedData !== undefined) this.flushUnquotedData(this.unquotedData, next);
    this.flush();
  }

  private flush(): void {
    const escaped = this.escaper.flush();
    if (escaped !== "") this.buffer.append(escapeJson(escaped));
  }

  private writeData(segment: string, flags: number): void {
    if (!this.inString) {
      this.unquotedData = concatText(this.unquotedData ?? "", tagString(segment, flags));
      return;
    }
    if (segment === "") return;
    if (this.incompleteEscape !== "") this.resolveIncompleteEscape(segment);
    if (this.phase === "in key") this.key += segment;
    const escaped = this.escaper.append(segment, flags);
    if (escaped !== "") this.buffer.append(escapeJson(escaped));
  }

  /** Data never completes an escape. If the template escapes a quote itself, the quote is escaped only once. */
  private resolveIncompleteEscape(data: string): void {
    const incompleteEscape = this.incompleteEscape;
    this.incompleteEscape = "";
    if (incompleteEscape !== "\\" || !/^["\\/]/.test(data))
      this.writeData(incompleteEscape, TaintFlag.literal);
  }

  /** Writes the buffered data as one value: a number, boolean or null unchanged, and anything else as a string. */
  private flushUnquotedData(unquotedData: Text, next: string): void {
    const text = toPlainString(unquotedData);
    const isBlank = text.trim() === "";
    const nextCharacter = next.trimStart().charAt(0);
    if (isBlank && nextCharacter === "") return;
    this.unquotedData = undefined;
    // Blank data becomes a value only if the JSON would be invalid without one.
    const isValueRequired =
      this.phase !== "value" &&
      (",:".includes(nextCharacter) || (/[}\]]/.test(nextCharacter) && /[,:]/.test(this.phase)));
    if (isBlank && !isValueRequired) return;
    if (this.stack.kind !== "object" && UNQUOTED_VALUE.test(text)) {
      this.buffer.append(this.consumeJson(text, false));
    } else this.writeString(unquotedData, 0);
  }

  /** Writes a complete JSON string, ignoring `ignoredFlags`. No string may be open. */
  private writeString(text: Text, ignoredFlags: number): void {
    this.consumeSymbol('"');
    this.buffer.append('"');
    if (typeof text === "string") this.writeData(text, TaintFlag.data);
    else for (const segment of getSegments(text)) this.writeData(segment.text, segment.flags & ~ignoredFlags);
    this.flush();
    this.buffer.append(this.closeString());
  }

  /** Advances the state through `json` and returns the text to write. */
  private consumeJson(json: string, isLiteral: boolean): string {
    const text = this.incompleteEscape + json;
    this.incompleteEscape = "";
    consumeSteps(text.length >> 2);
    let output = "";
    let offset = 0;
    while (offset < text.length) {
      if (!this.inString) {
        const symbol = text.charAt(offset++);
        output += symbol;
        this.consumeSymbol(symbol);
        if (isLiteral && symbol === '"') this.openedBy = "literal";
        continue;
      }
      const end = findContentEnd(text, offset);
      output += this.consumeStringContent(text.slice(offset, end));
      offset = end + 1;
      if (text[end] !== '"') {
        this.incompleteEscape = text.slice(end);
        break;
      }
      if (isLiteral && this.isInnerQuote(text, offset)) output += this.consumeStringContent('\\"');
      else output += this.closeString();
    }
    return output;
  }

  /**
   * Distinguishes the content quotes of `printf "<a href=\"%s\">"` from the delimiters of `join "\",\""`. The
   * result depends only on the literal, never on data.
   */
  private isInnerQuote(text: string, nextOffset: number): boolean {
    if (this.openedBy === "literal") return false;
    const isInner = this.inInnerQuotes || !canFollowString(text, nextOffset);
    this.inInnerQuotes = isInner && !this.inInnerQuotes;
    return isInner;
  }

  private consumeSymbol(symbol: string): void {
    if (symbol === '"') {
      const isKey = this.stack.kind === "object";
      this.phase = isKey ? "in key" : "in value";
      this.escaper.context = isKey ? undefined : this.stack.markup;
    } else if (symbol === ":") this.phase = symbol;
    else if (symbol === "{" || symbol === "[" || symbol === ",") {
      this.stack = this.stack.afterSymbol(symbol);
      this.phase = symbol;
    } else if (symbol > " ") {
      if (symbol === "}" || symbol === "]") this.stack = this.stack.afterSymbol(symbol);
      this.phase = "value";
    }
  }

  private consumeStringContent(content: string): string {
    if (content === "") return "";
    const sanitized = sanitizeContent(content);
    const text = unescapeBackslashes(sanitized);
    if (this.phase === "in key") this.key += text;
    else this.escaper.advanceContext(text);
    return sanitized;
  }

  private closeString(): string {
    if (this.phase === "in key") this.stack = this.stack.enterMember(this.key);
    this.key = "";
    this.phase = "value";
    this.escaper.context = undefined;
    this.openedBy = undefined;
    return '"';
  }
}
