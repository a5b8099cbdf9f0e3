import type { Labels } from "./notification.ts";

const SEPARATOR = 0xff;
const SURROGATE = /[\ud800-\udfff]/;

const compareUtf8 = (left: string, right: string): number => Buffer.from(left).compare(Buffer.from(right));

/** Prometheus's fingerprint: FNV-1a 64 over the labels in byte order, with 0xff after each name and value. */
export function computeFingerprint(labels: Labels): string {
  const names = Object.keys(labels);
  // Without surrogates, the faster default order (UTF-16) equals the UTF-8 byte order.
  names.sort(names.some((name) => SURROGATE.test(name)) ? compareUtf8 : undefined);
  const texts = names.flatMap((name) => [name, labels[name] as string]);
  const bytes = Buffer.allocUnsafe(texts.reduce((size, text) => size + 3 * text.length + 1, 0));
  let byteCount = 0;
  for (const text of texts) {
    byteCount += bytes.write(text, byteCount);
    bytes[byteCount++] = SEPARATOR;
  }
  // Uses two 32-bit halves, because BigInt is about 50 times slower. The FNV prime is 2^40 + 0x1b3.
  let high = 0xcbf29ce4;
  let low = 0x84222325;
  for (let index = 0; index < byteCount; index++) {
    low = (low ^ (bytes[index] as number)) >>> 0;
    const product = low * 0x1b3;
    high = (Math.imul(high, 0x1b3) + (low << 8) + Math.floor(product / 2 ** 32)) >>> 0;
    low = product >>> 0;
  }
  return high.toString(16).padStart(8, "0") + low.toString(16).padStart(8, "0");
}
