import { isIP, isIPv6 } from "node:net";
import { z } from "zod";

const EXPECTED =
  'expected host:port with a port up to 65535, such as "0.0.0.0:7313", ":7313" or "[::1]:7313"';
const HOST_AND_PORT = /^(?:\[(?<ipv6>[^\]]+)\]|(?<name>[\w.-]*)):(?<port>\d{1,5})$/;

/** As in Go, an empty host (parsed as undefined) means every IPv4 and IPv6 interface. Port 0 means any free port. */
export const listenAddressSchema = z.string(EXPECTED).transform((text, context) => {
  const { ipv6, name = "", port } = HOST_AND_PORT.exec(text.trim())?.groups ?? {};
  // A resolver would read "127.1" or "010.0.0.1" as an abbreviated or octal IPv4 address.
  const isHost = ipv6 === undefined ? !/^[\d.]+$/.test(name) || isIP(name) !== 0 : isIPv6(ipv6);
  if (isHost && Number(port) <= 65535) return { host: ipv6 ?? (name || undefined), port: Number(port) };
  context.issues.push({ code: "custom", message: EXPECTED, input: text });
  return z.NEVER;
});
