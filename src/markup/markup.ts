import type { MarkupContext } from "../template/engine.ts";

/** Where markup may be split. By default, it may be split between any two characters. */
export interface SplitRules {
  /** A global pattern for the tokens that must not be split, such as tags and entities. */
  readonly tokenPattern?: RegExp;
  /** If `token` opens a span, returns its closing token. A split span is closed and then reopened. */
  readonly getClosingToken?: (token: string) => string | undefined;
}

/** The formatting that built-in layouts use. Arguments are markup or template actions, not raw data. */
export interface RichMarkup extends MarkupContext, SplitRules {
  readonly lineBreak: string;
  bold(inner: string): string;
  /** De-emphasizes secondary text. */
  muted(inner: string): string;
  link(url: string, label: string): string;
  /** Returns the visible text. */
  toText(markup: string): string;
  /** Removes invalid template output, such as a link whose URL came from a missing annotation. */
  sanitize(markup: string): string;
  /** Converts card HTML to this markup. Undefined if this markup is card HTML. */
  readonly fromHtml?: (html: string) => string;
}

/** One state of contextual escaping (as in Go's `html/template`), and its transitions. */
export interface EscapeContext<Name extends string> extends Omit<MarkupContext, "afterMarkup" | "afterData"> {
  /** The earliest match wins, then the first listed. Patterns ignore case and must have no capture groups. */
  readonly transitions: readonly (readonly [pattern: RegExp, to: Name])[];
  readonly afterData?: (escaped: string) => Name;
}

/** Compiles a table of contexts into the template engine's state machine. `decodesEntities` defaults to true. */
export function compileEscapeContexts<Name extends string>(
  contexts: Record<Name, EscapeContext<NoInfer<Name>>>,
): Record<Name, MarkupContext> {
  const compiled = {} as Record<Name, MarkupContext>;
  // One combined pattern for each context, so that the markup is scanned once.
  const patterns = {} as Record<Name, RegExp>;
  const advanceContext = (from: Name, markup: string): MarkupContext => {
    let name = from;
    for (let offset = 0; offset < markup.length;) {
      const pattern = patterns[name];
      pattern.lastIndex = offset;
      const match = pattern.exec(markup);
      if (match === null) break;
      offset = pattern.lastIndex;
      name = contexts[name].transitions.find((_, index) => match[index + 1] !== undefined)?.[1] ?? name;
    }
    return compiled[name];
  };
  for (const name of Object.keys(contexts) as Name[]) {
    const { transitions, afterData, decodesEntities = true, ...escaping } = contexts[name];
    patterns[name] = new RegExp(transitions.map(([{ source }]) => `(${source})`).join("|") || "(?!)", "gi");
    compiled[name] = {
      ...escaping,
      decodesEntities,
      afterMarkup: (markup) => advanceContext(name, markup),
      afterData: afterData && ((escaped) => compiled[afterData(escaped)]),
    };
  }
  return compiled;
}
