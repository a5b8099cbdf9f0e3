import { type Child, h } from "./dom.ts";

const ALLOWED_SCHEMES = new Set(["http:", "https:", "mailto:"]);
const URL_PATTERN = /(https?:\/\/(?:[^\s<>"|()]|\([^\s<>"|()]*\))+(?<![.,;:]))/;
const MAX_URL_LENGTH = 60;

/** Links to an untrusted `url`. Renders only `label` if the URL is relative or its scheme is not allowed. */
export function renderExternalLink(url: string, label: Child, className?: string): HTMLElement {
  if (!URL.canParse(url) || !ALLOWED_SCHEMES.has(new URL(url).protocol))
    return h("span", { class: className }, label);
  return h("a", { class: className, href: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** Uses `url` as the label, without its query and fragment if it is long. */
export function renderUrl(url: string): HTMLElement {
  return renderExternalLink(url, url.length > MAX_URL_LENGTH ? url.replace(/[?#].+/, "…") : url);
}

export function renderAutolinkedText(text: string): Child {
  return text.split(URL_PATTERN).map((part, index) => (index % 2 === 0 ? part : renderUrl(part)));
}
