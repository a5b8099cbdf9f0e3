import { z } from "zod";
import { Secret } from "../../common/secret.ts";
import type { ProxySettings } from "../../destinations/transport/dispatcher.ts";
import type { ParseContext } from "../parse-context.ts";

const EXPECTED = 'expected a proxy\'s address, such as "http://user:password@proxy:3128"';

/** Like Go and curl, reads `host:port` without a scheme as an HTTP proxy. */
function parseProxyUrl(text: string): URL | undefined {
  const url = URL.parse(text.includes("://") ? text.trim() : `http://${text.trim()}`);
  // With an unescaped "/", "?" or "#" in the password, the user name would be parsed as the host.
  const isOrigin = url?.pathname === "/" && url.search === "" && url.hash === "";
  return isOrigin && /^https?:$/.test(url.protocol) ? url : undefined;
}

export const proxyUrlSchema = z.string().transform((text, context) => {
  const url = parseProxyUrl(text);
  if (url === undefined) context.issues.push({ code: "custom", message: EXPECTED, input: undefined });
  return url ?? z.NEVER;
});

/** `proxyUrl` applies to every request. Without it, the standard variables apply, upper case first as in Go. */
export function readProxy(context: ParseContext, proxyUrl: URL | undefined): ProxySettings {
  const toSecret = (url: URL): Secret => {
    context.redactor.addUrl(url);
    return new Secret(url.href);
  };
  if (proxyUrl) return { http: toSecret(proxyUrl), https: toSecret(proxyUrl), noProxy: "" };

  const findEnvName = (name: string) => [name, name.toLowerCase()].find((key) => context.env[key]?.trim());
  const readEnvUrl = (upperCaseName: string): Secret | undefined => {
    const name = findEnvName(upperCaseName);
    if (name === undefined) return undefined;
    const url = parseProxyUrl(context.env[name] ?? "");
    if (url === undefined) context.addErrorLine(name, `${EXPECTED}; correct it, unset it or set proxy_url`);
    return url && toSecret(url);
  };
  const noProxy = context.env[findEnvName("NO_PROXY") ?? "NO_PROXY"]?.trim() ?? "";
  return { http: readEnvUrl("HTTP_PROXY"), https: readEnvUrl("HTTPS_PROXY"), noProxy };
}
