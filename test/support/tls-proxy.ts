import { execFileSync } from "node:child_process";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { listenOnLoopback } from "./loopback.ts";

/** Creates a key and a self-signed certificate for 127.0.0.1. */
export function createSelfSignedCertificate(openssl: string): { key: string; cert: string } {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -days 2
    -subj /CN=mock -addext subjectAltName=IP:127.0.0.1`.split(/\s+/);
  const pem = execFileSync(openssl, args, { encoding: "utf8", stdio: "pipe" });
  const offset = pem.indexOf("-----BEGIN CERTIFICATE");
  return { key: pem.slice(0, offset), cert: pem.slice(offset) };
}

/** Terminates TLS for a server on loopback. If `clientCertificate` is set, clients must present it. */
export async function startTlsProxy(openssl: string, plainOrigin: string, clientCertificate?: string) {
  const { key, cert: certificate } = createSelfSignedCertificate(openssl);
  const clientAuthOptions = { ca: clientCertificate, requestCert: clientCertificate !== undefined };
  const offeredProtocols: string[][] = [];
  const ALPNCallback = ({ protocols }: { protocols: string[] }) => {
    offeredProtocols.push(protocols);
    return "http/1.1";
  };
  const server = createServer({ key, cert: certificate, ALPNCallback, ...clientAuthOptions }, (socket) => {
    pipeline(socket, connect(Number(new URL(plainOrigin).port), "127.0.0.1"), socket, () => {});
  });
  return {
    origin: `https://127.0.0.1:${await listenOnLoopback(server)}`,
    certificate,
    /** The ALPN protocols that each client offered. */
    offeredProtocols,
    close: () => server.close(),
  };
}
