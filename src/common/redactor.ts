import { unescape as percentDecode } from "node:querystring";
import { REDACTED, type Redact } from "./secret.ts";

/** Secrets are indexed by a hash of this many leading characters, so the search time ignores their number. */
const PREFIX_LENGTH = 4;
const SECRET_PARAMETER = /token|key|secret|pass|sig|auth|code/i;

/** Whether `text` could occur inside an ordinary word or number. */
function isWordLike(text: string): boolean {
  return text.length < 8 || /^[A-Za-z][a-z]{0,14}$/.test(text);
}

/** Distinguishes a token or an id from a fixed path segment, such as `messages` or `webhooks`. */
function looksGenerated(text: string): boolean {
  return text.length >= 20 || (text.length >= 8 && /\d|.[A-Z]/.test(text));
}

/** A rolling hash of the last `PREFIX_LENGTH` characters: older ones are shifted out of its 28 bits. */
function updateHash(hash: number, text: string, index: number): number {
  return ((hash << 7) ^ text.charCodeAt(index)) & 0xfffffff;
}

function createWordPattern(word: string): string {
  return `${/^\w/.test(word) ? "\\b" : ""}${RegExp.escape(word)}${/\w$/.test(word) ? "\\b" : ""}`;
}

/** Collects secrets, and replaces them in text, also in their percent-encoded and JSON-escaped forms. */
export class Redactor {
  readonly #matchesInsideWords: boolean;
  readonly #substrings = new Set<string>();
  readonly #lengthsByPrefixHash = new Map<number, number[]>();
  readonly #words = new Set<string>();
  #wordPattern: RegExp | undefined;

  /**
   * By default, a word-like secret is replaced only as a whole word. With `matchesInsideWords` it is replaced
   * everywhere, and a secret shorter than `PREFIX_LENGTH` is ignored.
   */
  constructor({ matchesInsideWords = false } = {}) {
    this.#matchesInsideWords = matchesInsideWords;
  }

  /** Adds a token or a password. */
  addSecret(secret: string): void {
    this.#addEncodings(secret);
    this.#addGeneratedParts(secret);
  }

  /**
   * Adds the credentials, path and query of `url`. The host stays visible, since it helps to diagnose a
   * failure. `publicName` is a name that logs must show even if the URL contains it.
   */
  addUrl(url: URL, publicName?: string): void {
    if (url.username || url.password) {
      const [user, password] = [percentDecode(url.username), percentDecode(url.password)];
      this.addSecret(password || user);
      this.#addLiteral(url.password);
      this.#addLiteral(Buffer.from(`${user}:${password}`).toString("base64"));
    }
    if (url.host === "") return;
    const pathAndQuery = url.pathname + url.search;
    if (pathAndQuery.length > 1) this.#addEncodings(pathAndQuery);
    if (url.pathname.length > 1) this.#addLiteral(url.pathname);
    for (const pair of url.search.slice(1).split("&")) this.#addLiteral(pair);
    for (const [name, value] of url.searchParams) {
      if (SECRET_PARAMETER.test(name) && value.length >= 6) this.#addEncodings(value);
    }
    this.#addGeneratedParts(percentDecode(pathAndQuery + url.hash), publicName);
  }

  mergeSecrets(other: Redactor): void {
    for (const secret of other.#substrings.union(other.#words)) this.#addLiteral(secret);
  }

  readonly redact: Redact = (text) => {
    const redacted = this.#replaceSubstrings(text);
    if (this.#words.size === 0) return redacted;
    this.#wordPattern ??= new RegExp(
      [...this.#words]
        .sort((a, b) => b.length - a.length)
        .map(createWordPattern)
        .join("|"),
      "g",
    );
    return redacted.replace(this.#wordPattern, REDACTED);
  };

  #addEncodings(secret: string): void {
    this.#addLiteral(secret);
    this.#addLiteral(percentDecode(secret));
    this.#addLiteral(encodeURIComponent(secret.toWellFormed()));
    this.#addLiteral(new URLSearchParams({ "": secret }).toString().slice(1));
    this.#addLiteral(JSON.stringify(secret).slice(1, -1));
  }

  /** These parts are the same however a service escapes the punctuation between them. */
  #addGeneratedParts(text: string, publicName?: string): void {
    for (const part of text.split(/[^\w-]+/)) {
      if (looksGenerated(part) && part !== publicName) this.#addLiteral(part);
    }
  }

  #addLiteral(secret: string): void {
    if (secret === "") return;
    if (!this.#matchesInsideWords && isWordLike(secret)) {
      this.#words.add(secret);
      this.#wordPattern = undefined;
    } else if (secret.length >= PREFIX_LENGTH) {
      this.#substrings.add(secret);
      let hash = 0;
      for (let index = 0; index < PREFIX_LENGTH; index++) hash = updateHash(hash, secret, index);
      const lengths = this.#lengthsByPrefixHash.getOrInsert(hash, []);
      if (!lengths.includes(secret.length)) lengths.push(secret.length);
    }
  }

  /** Overlapping secrets are replaced as one, so that no part of either remains. */
  #replaceSubstrings(text: string): string {
    if (this.#substrings.size === 0) return text;
    let redacted = "";
    let offset = 0;
    let hash = 0;
    for (let index = 0; index < text.length; index++) {
      hash = updateHash(hash, text, index);
      const lengths = this.#lengthsByPrefixHash.get(hash);
      if (lengths === undefined) continue;
      const start = index + 1 - PREFIX_LENGTH;
      for (const length of lengths) {
        const end = start + length;
        if (end <= offset || end > text.length || !this.#substrings.has(text.slice(start, end))) continue;
        if (start >= offset) redacted += text.slice(offset, start) + REDACTED;
        offset = end;
      }
    }
    return offset === 0 ? text : redacted + text.slice(offset);
  }
}

/** Redacts every string in a JSON value, including the keys of objects. */
export function redactValue(value: unknown, redact: Redact): unknown {
  if (typeof value === "string") return redact(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => redactValue(item, redact));
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [redact(name), redactValue(item, redact)]),
  );
}

/**
 * Redacts the response to one request. Servers and proxies echo the URL, whole or in parts, so this also
 * replaces ordinary-looking query values and path segments, which would make the log unreadable elsewhere.
 */
export function redactRequestSecrets(
  text: string,
  { url, secrets = [] }: { readonly url?: URL | undefined; readonly secrets?: readonly string[] | undefined },
): string {
  const redactor = new Redactor({ matchesInsideWords: true });
  for (const secret of url ? [...splitUrl(url), ...secrets] : secrets) {
    redactor.addSecret(secret);
    // A long part is the same however its punctuation is escaped. A proxy and a server can each decode it once.
    const forms = [secret, percentDecode(secret), percentDecode(percentDecode(secret))];
    for (const part of forms.join(" ").match(/[\w-]{12,}/g) ?? []) redactor.addSecret(part);
  }
  return redactor.redact(text);
}

function splitUrl({ pathname, search, password }: URL): string[] {
  const values = search.split("&").map((pair) => pair.slice(pair.indexOf("=") + 1));
  const segments = pathname.split("/").filter((segment) => segment.length >= 8);
  return [pathname + search, pathname, search, password, ...values, ...segments];
}
