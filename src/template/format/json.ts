import { checkDepth, consumeSteps, consumeTextSteps } from "../limits.ts";
import type { TypedValue, Value } from "../values/go-type.ts";
import { getRawValue, getType, isNil } from "../values/inspect.ts";
import { concatText, encloseText, TaintFlag, type Text, tagString, toPlainString } from "../values/text.ts";
import { escapeWithBackslashes, formatHex, QUOTE } from "./quote.ts";

const NEEDS_ESCAPING = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;
// Go also escapes characters that are unsafe in HTML or in JavaScript before ES2019.
const GO_ESCAPES = Array.from({ length: 0x80 }, (_, code) => {
  const character = String.fromCharCode(code);
  if ("<>&".includes(character)) return `\\u${formatHex(code, 4)}`;
  return NEEDS_ESCAPING.test(character) ? escapeJson(character) : undefined;
});

/** Escapes `text` for a JSON string, without adding quotes. */
export function escapeJson(text: string): string {
  return NEEDS_ESCAPING.test(text) ? JSON.stringify(text).slice(1, -1) : text;
}

function escapeGoJson(text: string): string {
  let escaped = "";
  let copiedLength = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.codePointAt(index) as number;
    if (code > 0xffff) index++;
    const sequence = code < 0x80 ? GO_ESCAPES[code] : escapeNonAscii(code);
    if (sequence === undefined) continue;
    escaped += text.slice(copiedLength, index) + sequence;
    copiedLength = index + 1;
  }
  return escaped + text.slice(copiedLength);
}

function escapeNonAscii(code: number): string | undefined {
  if (code >= 0xd800 && code <= 0xdfff) return "\\ufffd";
  return code === 0x2028 || code === 0x2029 ? `\\u${formatHex(code, 4)}` : undefined;
}

const tagAsSyntax = (text: string): Text => tagString(text, TaintFlag.syntax);
const COMMA = tagAsSyntax(",");
const COLON = tagAsSyntax(":");

function serializeList<Item>(brackets: string, items: readonly Item[], serialize: (item: Item) => Text) {
  let text = tagAsSyntax(brackets.charAt(0));
  for (const [index, item] of items.entries())
    text = encloseText(text, index > 0 ? COMMA : "", serialize(item));
  return concatText(text, tagAsSyntax(brackets.charAt(1)));
}

function serializeComposite(value: TypedValue, depth: number): Text {
  const { kind, fields } = value.type;
  const serializeItem = (item: unknown) => toJson(value.elementType.wrap(item), depth);
  const serializeMember = (key: Text, item: Value) => encloseText(toJson(key), COLON, toJson(item, depth));
  if (kind === "slice") return serializeList("[]", value.items, serializeItem);
  if (kind === "map") return serializeList("{}", value.getEntries(), (entry) => serializeMember(...entry));
  const members = [...fields].filter(([, { jsonKey }]) => jsonKey !== "-");
  return serializeList("{}", members, ([name, field]) =>
    serializeMember(field.jsonKey ?? name, value.getField(field)),
  );
}

/** Serializes `value` as Go's `json.Marshal` does. */
export function toJson(value: Value, depth = 0): Text {
  checkDepth(depth);
  consumeSteps(4);
  if (isNil(value)) return tagAsSyntax("null");
  const type = getType(value);
  const raw = getRawValue(value);
  if (type.marshal) return toJson(type.marshal(raw), depth + 1);
  switch (type.kind) {
    case "string":
      consumeTextSteps(toPlainString(raw as Text).length);
      return encloseText(QUOTE, escapeWithBackslashes(raw as Text, escapeGoJson), QUOTE);
    case "slice":
    case "map":
    case "struct":
      return serializeComposite(value as TypedValue, depth + 1);
    case "float":
      if (!Number.isFinite(raw)) throw new Error(`json: unsupported value: ${raw}`);
      return tagAsSyntax(Object.is(raw, -0) ? "-0" : String(raw));
    default:
      return tagAsSyntax(String(raw));
  }
}
