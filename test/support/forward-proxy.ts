import { createServer, type IncomingMessage, request } from "node:http";
import { connect, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { listenOnLoopback } from "./loopback.ts";

/** A forward proxy for tunnels and plain requests. It forwards only to one server on loopback. */
export class ForwardProxy {
  /** The host and port of each forwarded request. */
  readonly forwardedHosts: string[] = [];
  rejectedCount = 0;
  port = 0;
  readonly #server = createServer();
  readonly #sockets = new Set<Socket>();

  /** `credentials` is "user:password". */
  static async start(targetOrigin: string, credentials?: string): Promise<ForwardProxy> {
    const proxy = new ForwardProxy();
    const target = new URL(targetOrigin);
    const checkRequest = (host: string | undefined, { headers }: IncomingMessage) => {
      const isAuthorized = !credentials || headers["proxy-authorization"] === `Basic ${btoa(credentials)}`;
      if (isAuthorized && host === target.host) return void proxy.forwardedHosts.push(host);
      proxy.rejectedCount++;
      return isAuthorized ? 403 : 407;
    };

    proxy.#server
      .on("connection", (socket) => proxy.#sockets.add(socket.on("error", () => {})))
      .on("connect", (incoming, socket) => {
        const status = checkRequest(incoming.url, incoming);
        if (status) return void socket.end(`HTTP/1.1 ${status} Refused\r\n\r\n`);
        const upstream = connect(Number(target.port), target.hostname, () => {
          socket.write("HTTP/1.1 200 OK\r\n\r\n");
        });
        pipeline(socket, upstream, socket, () => {});
      })
      .on("request", (incoming, response) => {
        const { url = "", method, headers } = incoming;
        const status = checkRequest(URL.parse(url)?.host, incoming);
        // Real proxies include the URL in their error pages.
        if (status) return void response.writeHead(status).end(`Cannot fetch ${url}`);
        const upstream = request(url, { method, headers, agent: false }, (upstreamResponse) => {
          upstreamResponse.pipe(
            response.writeHead(upstreamResponse.statusCode as number, upstreamResponse.headers),
          );
        });
        incoming.pipe(upstream.on("error", () => response.destroy()));
      });
    proxy.port = await listenOnLoopback(proxy.#server);
    return proxy;
  }

  url(credentials?: string): string {
    return `http://${credentials ? `${credentials}@` : ""}127.0.0.1:${this.port}`;
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
