import { readdir, readFile } from "node:fs/promises";
import { extname } from "node:path";

// The build output, which contains the browser assets. This path is valid from both src/ and dist/.
const DIST_DIRECTORY = new URL("../../dist/", import.meta.url);

const CONTENT_TYPES = new Map([
  [".css", "text/css; charset=utf-8"],
  [".js", "text/javascript; charset=utf-8"],
  [".svg", "image/svg+xml"],
]);

const HEADERS = {
  // No Trusted Types policy is allowed, so the browser rejects `innerHTML` and other injection sinks.
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
    "require-trusted-types-for 'script'; trusted-types 'none'",
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

export interface Page {
  readonly title: string;
  readonly icon: string;
  readonly styles: readonly string[];
  readonly script: string;
}

/** An empty page whose script renders all content. The values are not escaped. */
export function createPageResponse({ title, icon, styles, script }: Page): Response {
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="${icon}">
${styles.map((href) => `<link rel="stylesheet" href="${href}">`).join("\n")}
<script type="module" src="${script}"></script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
`;
  return new Response(html, { headers: { ...HEADERS, "content-type": "text/html; charset=utf-8" } });
}

/** Returns a script, stylesheet or icon. `name` must be in the directory listing, which prevents path traversal. */
export async function createAssetResponse(
  directory: "console" | "demo/browser",
  name: string,
): Promise<Response | undefined> {
  const directoryUrl = new URL(`${directory}/`, DIST_DIRECTORY);
  const type = CONTENT_TYPES.get(extname(name));
  const paths = await readdir(directoryUrl, { recursive: true });
  if (type === undefined || !paths.some((path) => path.replaceAll("\\", "/") === name)) return undefined;
  return new Response(await readFile(new URL(name, directoryUrl)), {
    headers: { ...HEADERS, "content-type": type },
  });
}
