import "./load-builtin-fetch.ts";
import type { Socket } from "node:net";
import { Agent, buildConnector, Dispatcher, EnvHttpProxyAgent, Pool } from "undici";
import type { Secret } from "../../common/secret.ts";
import type { DispatchRequest } from "./http-sender.ts";

type Connector = buildConnector.connector;

export interface ProxySettings {
  readonly http?: Secret | undefined;
  readonly https?: Secret | undefined;
  readonly noProxy: string;
}

// An attempt cannot close a socket that is still connecting, so undici closes it this long after the timeout.
const CONNECT_GRACE_MS = 1000;
// With HTTP/2, one stalled connection would delay all destinations on the same host.
const HTTP1_ONLY = { allowH2: false };
// `ResponseHandler` enforces the timeout of a request that has been sent.
const AGENT_OPTIONS = { ...HTTP1_ONLY, headersTimeout: 0, bodyTimeout: 0 };
const IP_HOST = /^(?:[\d.]+|\[.*\])$/;

/** Creates the dispatcher that all HTTP destinations share. */
export function createDispatcher(proxy: ProxySettings): Dispatcher {
  return new AgentRegistry(proxy);
}

/** Keeps one agent for each combination of TLS options and timeout. All of them use the same proxy. */
class AgentRegistry extends Dispatcher {
  readonly #proxy: ProxySettings;
  readonly #agents = new Map<string | number, Dispatcher>();
  /** Destroying an agent does not close these, and they would keep the process alive. */
  readonly #connectingSockets = new Set<Socket>();

  constructor(proxy: ProxySettings) {
    super();
    this.#proxy = proxy;
  }

  override dispatch(request: DispatchRequest, handler: Dispatcher.DispatchHandler): boolean {
    // Keyed by value, so that reloading the config adds no agent.
    const key = request.tls ? JSON.stringify([request.timeoutMs, request.tls]) : request.timeoutMs;
    return this.#agents.getOrInsertComputed(key, () => this.#createAgent(request)).dispatch(request, handler);
  }

  override async destroy(): Promise<void> {
    await Promise.all(this.#agents.values().map((agent) => agent.destroy()));
    for (const socket of this.#connectingSockets) socket.destroy();
  }

  #createAgent({ tls, timeoutMs }: DispatchRequest): Dispatcher {
    const { http, https, noProxy } = this.#proxy;
    const timeout = timeoutMs + CONNECT_GRACE_MS;
    const requestTls = { ...tls, ...HTTP1_ONLY, timeout };
    const connect = this.#trackSockets(buildConnector(requestTls));
    if (!http && !https) return new Agent({ ...AGENT_OPTIONS, connect });
    return new EnvHttpProxyAgent({
      httpProxy: http?.reveal() ?? "",
      httpsProxy: https?.reveal() ?? "",
      noProxy,
      connect,
      factory: (origin, options) => createPool(origin, options),
      // Each step of a tunnel has its own timeout: connecting to the proxy, CONNECT, and the TLS handshake.
      proxyTls: { ...HTTP1_ONLY, timeout },
      clientFactory: (origin, options) => createPool(origin, options, timeout),
      requestTls,
      // Plain HTTP is forwarded, because most proxies allow tunnels only to port 443.
      proxyTunnel: false,
    });
  }

  #trackSockets(connect: Connector): Connector {
    return (options, callback) => {
      // undici documents that a connector returns its socket, but declares the return type as void.
      const socket = connect(options, (...result) => {
        this.#connectingSockets.delete(socket);
        callback(...result);
      }) as unknown as Socket;
      this.#connectingSockets.add(socket);
      return socket;
    };
  }
}

/**
 * `ProxyAgent` sets `servername` to the proxy's host even if that is an IP address, which RFC 6066 forbids and
 * Node.js rejects. This pool omits such a `servername`.
 */
function createPool(origin: string | URL, options: object, headersTimeout = 0): Pool {
  const { connect } = options as { connect: Connector };
  return new Pool(origin, {
    ...options,
    ...AGENT_OPTIONS,
    headersTimeout,
    connect(target, callback) {
      const isIpAddress = IP_HOST.test(target.servername ?? "");
      return connect(isIpAddress ? { ...target, servername: undefined } : target, callback);
    },
  });
}
