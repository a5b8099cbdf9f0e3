import { consumeSteps } from "../limits.ts";
import { memoize } from "../memoize.ts";
import type { Value } from "../values/go-type.ts";
import { getInteger } from "../values/inspect.ts";
import { concatText, isText, sliceText, type Text, toPlainString } from "../values/text.ts";
import { formatExtraArguments, formatValue } from "./print.ts";
import type { FormatSpec } from "./scalars.ts";

/** A part of a directive that selects or consumes an argument: an index such as `[2]`, or `*`. */
type ArgumentReference = number | "width" | "precision";

interface Directive {
  /** The format text before the directive, with its taint flags. */
  readonly prefix: Text;
  /** The directive's `%` with its taint flags, which `%%` outputs. A literal `%` can start an escape in a URL. */
  readonly percent: Text;
  /** `spec.verb` is empty if the format ends before the verb. */
  readonly spec: FormatSpec;
  readonly references: readonly ArgumentReference[];
  /** Whether a width or precision directly follows an index, as in `%[1]5d`. */
  readonly hasMisplacedIndex: boolean;
  /** Whether it is `%s` or `%v` without flags, which leaves a string unchanged. */
  readonly isPassThrough: boolean;
}

// Go's limit for a width or a precision.
const MAX_WIDTH = 1_000_000;
const BAD_INDEX = -1;

class DirectiveReader {
  offset: number;
  private readonly format: string;
  private readonly references: ArgumentReference[] = [];
  private isAfterIndex = false;

  constructor(format: string, offset: number) {
    this.format = format;
    this.offset = offset;
  }

  readDirective(prefix: Text, percent: Text): Directive {
    const start = this.offset;
    const flags = this.consumePattern(/[#0+\- ]*/y);
    this.readIndex();
    const width = this.readSize("width");
    let hasMisplacedIndex = this.isAfterIndex && width !== undefined;
    let precision: number | undefined;
    if (this.consumePattern(/\.(?!$)/y)) {
      hasMisplacedIndex ||= this.isAfterIndex;
      this.readIndex();
      precision = this.readSize("precision") ?? 0;
    }
    if (!this.isAfterIndex) this.readIndex();
    const verb = this.consumePattern(/./suy);
    const [plus, minus, sharp, space, zero] = [..."+-# 0"].map((flag) => flags.includes(flag));
    const spec = { verb, plus, minus, sharp, space, zero, width, precision };
    const isPassThrough = this.offset === start + 1 && (verb === "s" || verb === "v");
    return { prefix, percent, spec, references: this.references, hasMisplacedIndex, isPassThrough };
  }

  private consumePattern(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.format)?.[0] ?? "";
    this.offset += match.length;
    return match;
  }

  private readIndex(): void {
    // The search for the closing bracket is bounded, because the format can come from an alert.
    const index = this.consumePattern(/\[(?=..)[^\]]{0,200}\]|\[/sy);
    this.isAfterIndex = /^\[0*\d{1,7}\]$/.test(index);
    if (index) this.references.push(this.isAfterIndex ? Number(index.slice(1, -1)) - 1 : BAD_INDEX);
  }

  private readSize(reference: ArgumentReference): number | undefined {
    const size = this.consumePattern(/\*|\d+/y);
    if (size === "*") {
      this.references.push(reference);
      this.isAfterIndex = false;
    } else if (Number(size.slice(0, -1)) > MAX_WIDTH) this.offset = this.format.length;
    else if (size) return Number(size);
    return undefined;
  }
}

const parseFormat = memoize((format: Text) => {
  const text = toPlainString(format);
  const directives: Directive[] = [];
  let offset = 0;
  for (let percent = text.indexOf("%"); percent >= 0; percent = text.indexOf("%", offset)) {
    consumeSteps(16);
    const reader = new DirectiveReader(text, percent + 1);
    const prefix = sliceText(format, offset, percent);
    directives.push(reader.readDirective(prefix, sliceText(format, percent, percent + 1)));
    offset = reader.offset;
  }
  const hasIndexes = directives.flatMap(({ references }) => references).some(Number.isInteger);
  return { directives, rest: sliceText(format, offset), hasIndexes };
});

export function printf(format: Text, args: readonly Value[]): Text {
  const { directives, rest, hasIndexes } = parseFormat(format);
  consumeSteps(directives.length);
  let text: Text = "";
  let argumentIndex = 0;
  for (const directive of directives) {
    text = concatText(text, directive.prefix);
    let { spec, hasMisplacedIndex: hasBadIndex } = directive;
    for (const reference of directive.references) {
      if (typeof reference === "number") {
        if (reference >= 0 && reference < args.length) argumentIndex = reference;
        else hasBadIndex = true;
        continue;
      }
      const size = Number(argumentIndex < args.length ? getInteger(args[argumentIndex++]) : undefined);
      const isValid = Math.abs(size) <= MAX_WIDTH && (reference === "width" || size >= 0);
      if (!isValid) text = concatText(text, reference === "width" ? "%!(BADWIDTH)" : "%!(BADPREC)");
      const minus = spec.minus || (isValid && size < 0);
      spec = { ...spec, [reference]: isValid ? Math.abs(size) : undefined, minus };
    }
    const { verb } = spec;
    if (verb === "") text = concatText(text, "%!(NOVERB)");
    else if (verb === "%") text = concatText(text, directive.percent);
    else if (hasBadIndex) text = concatText(text, `%!${verb}(BADINDEX)`);
    else if (argumentIndex >= args.length) text = concatText(text, `%!${verb}(MISSING)`);
    else {
      const value = args[argumentIndex++];
      text = concatText(text, directive.isPassThrough && isText(value) ? value : formatValue(value, spec));
    }
  }
  text = concatText(text, rest);
  if (hasIndexes || argumentIndex >= args.length) return text;
  return concatText(text, formatExtraArguments(args.slice(argumentIndex)));
}
