import { HTML_ESCAPES } from "../format/quote.ts";
import { checkLength, consumeEscapeSteps } from "../limits.ts";
import { memoize } from "../memoize.ts";
import { TaintFlag } from "../values/text.ts";
import type { MarkupContext } from "./markup-context.ts";

const ENTITY_CHARACTERS = new Map([...HTML_ESCAPES].map(([character, entity]) => [entity, character]));

// Caches `afterMarkup`: a template has few literals, and each usually occurs in the same context.
const getTransitionCache = memoize((context: MarkupContext) =>
  memoize((markup: string) => context.afterMarkup?.(markup) ?? context),
);

/**
 * Tracks the markup context of one field and escapes the data in it. Adjacent data segments are buffered and
 * escaped together, so that they cannot combine into markup. `append` and `flush` return the text to write.
 */
export class MarkupEscaper {
  context: MarkupContext | undefined;
  private bufferedData = "";
  private bufferedUrlFunction: "urlquery" | "safeUrl" | undefined;

  constructor(context: MarkupContext | undefined) {
    this.context = context;
  }

  append(segment: string, flags: number): string {
    if (segment === "") return "";
    checkLength(this.bufferedData.length + segment.length);
    if (flags === TaintFlag.data && this.bufferedUrlFunction === undefined) {
      this.bufferedData += segment;
      return "";
    }
    if (flags & (TaintFlag.literal | TaintFlag.trusted)) {
      const output = this.flush();
      this.advanceContext(segment);
      return output + segment;
    }
    const sourceFunction =
      flags & TaintFlag.urlquery ? "urlquery" : flags & TaintFlag.safeUrl ? "safeUrl" : undefined;
    const urlFunction = this.context?.escapeUrl ? sourceFunction : undefined;
    const output = urlFunction === this.bufferedUrlFunction ? "" : this.flush();
    const shouldDecode = flags & TaintFlag.html && this.context?.decodesEntities;
    this.bufferedData += shouldDecode
      ? segment.replace(/&(?:amp|lt|gt|#34|#39);/g, (entity) => ENTITY_CHARACTERS.get(entity) ?? entity)
      : segment;
    this.bufferedUrlFunction = urlFunction;
    return output;
  }

  flush(): string {
    const { context, bufferedUrlFunction: urlFunction } = this;
    if (this.bufferedData === "") return "";
    const data = this.bufferedData.toWellFormed();
    this.bufferedData = "";
    this.bufferedUrlFunction = undefined;
    consumeEscapeSteps(data);
    if (!context) return data;
    const escaped =
      urlFunction && context.escapeUrl ? context.escapeUrl(data, urlFunction) : context.escape(data);
    if (context.afterData) this.context = context.afterData(escaped);
    return escaped;
  }

  /** Advances the context past `markup`. The caller must call `flush` first. */
  advanceContext(markup: string): void {
    consumeEscapeSteps(markup);
    if (this.context?.afterMarkup) this.context = getTransitionCache(this.context)(markup);
  }
}
