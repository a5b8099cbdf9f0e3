import { TemplateError, type TemplateSource } from "../error.ts";

type TokenKind =
  "text" | "open" | "close" | "word" | "field" | "variable" | "number" | "string" | "char" | "symbol" | "eof";

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly offset: number;
  /** Whether white space directly precedes the token. */
  readonly followsSpace: boolean;
}

const NUMBER =
  /[+-]?(?:0x[\da-f_]*(?:\.[\da-f_]*)?(?:p[+-]?[\d_]*)?|0[ob][\d_]*|[\d_]*(?:\.[\d_]*)?(?:e[+-]?[\d_]*)?)i?/iy;
// The loops are unrolled, so that a long literal does not overflow the backtracking stack.
const QUOTED = /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|'[^'\\\n]*(?:\\[^\n][^'\\\n]*)*'|`[^`]*`/y;
const NAME = /[\p{L}\p{Nd}_]*/uy;
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;
const SPACE = /[ \t\r\n]*/y;
const TRIMMING_OPEN = /-[ \t\r\n]/y;
const CLOSE = /(?:[ \t\r\n]-)?\}\}/y;

/** Tokenizes a template, applies trim markers and skips comments. */
export class Scanner {
  readonly source: TemplateSource;
  private readonly text: string;
  private offset = 0;
  /** The start offset of the current action, or -1 between actions. */
  private actionOffset = -1;
  private readonly lookahead: Token[] = [];

  constructor(source: TemplateSource) {
    this.source = source;
    this.text = source.text;
  }

  peek(distance = 0): Token {
    while (this.lookahead.length <= distance) {
      this.lookahead.push(this.actionOffset < 0 ? this.scanOutsideAction() : this.scanInsideAction());
    }
    return this.lookahead[distance] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.lookahead.shift();
    return token;
  }

  /** Consumes the next token if it is this word or symbol. */
  accept(text: string): boolean {
    const isMatch = this.peek().text === text && this.peek().kind !== "text";
    if (isMatch) this.next();
    return isMatch;
  }

  /** Like `accept`, but throws if the next token differs. `context` names the construct for the error. */
  expect(text: string, context: string): void {
    if (!this.accept(text)) throw this.createUnexpectedTokenError(this.peek(), context);
  }

  createError(offset: number, reason: string): TemplateError {
    return new TemplateError(this.source, offset, "parse_failed", reason);
  }

  createUnexpectedTokenError({ kind, text, offset }: Token, context: string): TemplateError {
    return this.createError(offset, `unexpected ${kind === "string" ? text : `"${text}"`} in ${context}`);
  }

  private matchPattern(pattern: RegExp, offset = this.offset): string | undefined {
    pattern.lastIndex = offset;
    return pattern.exec(this.text)?.[0];
  }

  private scanOutsideAction(): Token {
    for (;;) {
      const { offset, text } = this;
      if (offset >= text.length) return { kind: "eof", text: "", offset, followsSpace: false };
      const delimiterOffset = text.indexOf("{{", offset);
      const open = delimiterOffset < 0 ? text.length : delimiterOffset;
      const hasTrimMarker = this.matchPattern(TRIMMING_OPEN, open + 2) !== undefined;
      let end = open;
      while (hasTrimMarker && end > offset && " \t\r\n".includes(text.charAt(end - 1))) end--;
      this.offset = open;
      if (end > offset) return { kind: "text", text: text.slice(offset, end), offset, followsSpace: false };
      this.offset += hasTrimMarker ? 4 : 2;
      if (!text.startsWith("/*", this.offset)) {
        this.actionOffset = open;
        return { kind: "open", text: "{{", offset: open, followsSpace: false };
      }
      const commentEnd = text.indexOf("*/", this.offset + 2);
      if (commentEnd < 0) throw this.createError(open, "unclosed comment");
      if (!this.tryCloseAction(commentEnd + 2))
        throw this.createError(commentEnd, "comment ends before closing delimiter");
    }
  }

  private tryCloseAction(offset: number): boolean {
    const close = this.matchPattern(CLOSE, offset);
    if (close === undefined) return false;
    this.offset = offset + close.length;
    if (close !== "}}") this.offset += this.matchPattern(SPACE)?.length ?? 0;
    this.actionOffset = -1;
    return true;
  }

  private scanInsideAction(): Token {
    const offset = this.offset + (this.matchPattern(SPACE)?.length ?? 0);
    const followsSpace = offset > this.offset;
    if (offset >= this.text.length) throw this.createError(this.actionOffset, "unclosed action");
    if (this.tryCloseAction(offset) || (followsSpace && this.tryCloseAction(offset - 1)))
      return { kind: "close", text: "}}", offset, followsSpace };
    this.offset = offset;
    const kind = this.skipToken();
    return { kind, text: this.text.slice(offset, this.offset), offset, followsSpace };
  }

  private skipToken(): TokenKind {
    const start = this.offset;
    const first = this.text.charAt(start);
    if ("\"'`".includes(first)) {
      const literal = this.matchPattern(QUOTED);
      const description = first === "'" ? "character constant" : "quoted string";
      if (literal === undefined) throw this.createError(start, `unterminated ${description}`);
      this.offset += literal.length;
      return first === "'" ? "char" : "string";
    }
    if (/^(?:[\d+-]|\.\d)/.test(this.text.slice(start, start + 2))) {
      this.offset += this.matchPattern(NUMBER)?.length ?? 0;
      const rest = this.matchPattern(NAME);
      if (rest)
        throw this.createError(start, `bad number syntax: ${this.text.slice(start, this.offset)}${rest}`);
      return "number";
    }
    const kind = first === "$" ? "variable" : first === "." ? "field" : "word";
    if (kind !== "word") this.offset++;
    this.offset += this.matchPattern(NAME)?.length ?? 0;
    if (this.offset === start) {
      this.offset += this.text.startsWith(":=", start) ? 2 : this.getCurrentCharacter().length;
      return "symbol";
    }
    if (this.matchPattern(AFTER_NAME) !== undefined) return kind;
    const hint =
      kind === "field" && this.getCurrentCharacter() === "-" ? '; for such a key, use index .Map "a-b"' : "";
    throw this.createError(this.offset, `bad character ${JSON.stringify(this.getCurrentCharacter())}${hint}`);
  }

  private getCurrentCharacter(): string {
    return String.fromCodePoint(this.text.codePointAt(this.offset) ?? 0);
  }
}
