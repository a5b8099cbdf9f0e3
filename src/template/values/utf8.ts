// Go strings are byte sequences. An invalid UTF-8 byte, which `slice` can produce, is represented as the lone
// surrogate U+DC00 + byte. It is measured and formatted as that byte, and is output as U+FFFD.
import { isUtf8 } from "node:buffer";

const INVALID_UTF8_BYTE = /([\udc80-\udcff])/u;

export function isInvalidUtf8Byte(codePoint: number): boolean {
  return codePoint >= 0xdc80 && codePoint <= 0xdcff;
}

export function toBytes(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const parts = text.split(INVALID_UTF8_BYTE);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0)) : Buffer.from(part))),
  );
}

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = "";
  for (let index = 0; index < bytes.length;) {
    const lead = bytes[index] as number;
    const sequence = bytes.subarray(index, index + (lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4));
    const isValid = isUtf8(sequence);
    text += isValid ? sequence.toString() : String.fromCharCode(0xdc00 + lead);
    index += isValid ? sequence.length : 1;
  }
  return text;
}

export function getByteLength(text: string): number {
  return text.isWellFormed() ? Buffer.byteLength(text) : toBytes(text).length;
}

/** Compares by UTF-8 bytes, as Go does. This differs from JavaScript's order above U+D7FF. */
export function compareStrings(left: string, right: string): number {
  const commonLength = Math.min(left.length, right.length);
  for (let index = 0; index < commonLength; index++) {
    const leftCode = left.charCodeAt(index);
    const rightCode = right.charCodeAt(index);
    if (leftCode === rightCode) continue;
    return leftCode < 0xd800 && rightCode < 0xd800
      ? leftCode - rightCode
      : Buffer.compare(toBytes(left), toBytes(right));
  }
  return left.length - right.length;
}
