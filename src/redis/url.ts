import { unescape as percentDecode } from "node:querystring";

const DEFAULT_PORT = 6379;

/** Returns an error message if `text` is invalid. The message never quotes the URL, which is a secret. */
export function validateRedisUrl(text: string): string | undefined {
  if (!/^rediss?:\/\//i.test(text.trim())) return "expected a URL that starts with redis:// or rediss://";
  const url = URL.parse(text);
  if (!url?.hostname || url.search || url.hash || !/^\/?\d{0,5}$/.test(url.pathname)) {
    return (
      "expected redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE] and nothing after it; " +
      "in a password, write / ? # and % as %2F %3F %23 and %25"
    );
  }
  if (url.username && !url.password)
    return "has a user but no password; for a password without a user, write redis://:PASSWORD@HOST";
  return undefined;
}

export function parseRedisUrl(text: string) {
  const { protocol, hostname, port, pathname, username, password } = new URL(text);
  return {
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || DEFAULT_PORT),
    db: Number(pathname.slice(1)),
    username: percentDecode(username) || undefined,
    password: percentDecode(password) || undefined,
    isTls: protocol === "rediss:",
  };
}
