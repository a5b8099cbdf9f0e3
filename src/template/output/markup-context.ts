/**
 * An immutable escaping context of a markup language, such as "HTML, inside a double-quoted href". A language
 * with a single context needs only `escape`. Equal contexts must be the same object, because transitions are
 * cached by identity.
 */
export interface MarkupContext {
  /** Escapes non-empty `data`. Adjacent segments are concatenated first, so they cannot combine into markup. */
  escape(data: string): string;
  /** Returns the context after literal or trusted `markup`, which can be any fragment. Must be pure. */
  afterMarkup?(markup: string): MarkupContext;
  /** Returns the context after escaped data, if data can change it, for example at the start of a URL. */
  afterData?(escaped: string): MarkupContext;
  /**
   * Whether the consumer decodes entities such as `&lt;`. If so, the output of `html` is decoded before it is
   * passed to `escape`, which prevents double escaping. Otherwise it is treated as ordinary data.
   */
  readonly decodesEntities?: boolean;
  /**
   * Defined inside a URL. It is called instead of `escape` for the output of `urlquery` or `safeUrl`, and
   * applies only the escaping of the enclosing context, such as an attribute.
   */
  escapeUrl?(data: string, urlFunction: "urlquery" | "safeUrl"): string;
}

/**
 * Returns the initial markup context of the JSON string at `path`, if it has one. `path` lists object keys
 * from the root and omits array indexes: `["cardsV2", "card", "header", "title"]`. Must be pure.
 */
export type MarkupResolver = (path: readonly string[]) => MarkupContext | undefined;

/** The output format of a template, which determines how data is escaped. */
export type OutputMode =
  | { readonly kind: "plain" }
  | { readonly kind: "markup"; readonly markup: MarkupContext }
  | { readonly kind: "json"; readonly resolveMarkup: MarkupResolver };
