import { redactRequestSecrets } from "../../common/redactor.ts";
import { truncateText } from "../../common/truncate.ts";

const MAX_DETAIL_LENGTH = 300;

/** Formats external text as one short line. It redacts first, because truncation could split a secret. */
export function formatRedactedError(
  text: string,
  source: { url?: URL; secrets?: readonly string[] },
): string {
  const line = redactRequestSecrets(text, source).replace(/[\s\p{Cc}]+/gu, " ");
  return truncateText(line.trim(), MAX_DETAIL_LENGTH);
}
