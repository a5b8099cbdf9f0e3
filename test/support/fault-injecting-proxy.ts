import { connect, createServer, type Socket } from "node:net";
import { listenOnLoopback } from "./loopback.ts";

/** A TCP proxy to a loopback port, which simulates network faults between a client and its server. */
export class FaultInjectingProxy {
  port = 0;
  /** While set, connections stay open and all data is discarded. */
  isDroppingTraffic = false;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => this.#handleConnection(client));
  /** Applies to new connections, so changing it simulates a failover. */
  targetPort: number;
  readonly #faults: { direction: "request" | "response"; text: string }[] = [];

  constructor(targetPort: number) {
    this.targetPort = targetPort;
  }

  get pendingFaultCount(): number {
    return this.#faults.length;
  }

  async start(): Promise<this> {
    this.port = await listenOnLoopback(this.#server);
    return this;
  }

  /** Forwards the next request that contains `text`, and closes the connection instead of forwarding the response. */
  dropResponseToRequest(text: string): void {
    this.#faults.push({ direction: "request", text });
  }

  /** Closes the connection instead of forwarding the next response that contains `text`. */
  dropResponseContaining(text: string): void {
    this.#faults.push({ direction: "response", text });
  }

  closeConnections(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  close(): void {
    this.#server.close();
    this.closeConnections();
  }

  #consumeFault(direction: string, bytes: Buffer): boolean {
    const index = this.#faults.findIndex(
      (fault) => fault.direction === direction && bytes.includes(fault.text),
    );
    if (index !== -1) this.#faults.splice(index, 1);
    return index !== -1;
  }

  #handleConnection(client: Socket): void {
    const server = connect({ port: this.targetPort, host: "127.0.0.1", noDelay: true });
    let shouldDropResponse = false;
    for (const [socket, peer] of [
      [client, server],
      [server, client],
    ]) {
      this.#sockets.add(socket);
      socket.on("error", () => {});
      socket.on("close", () => {
        this.#sockets.delete(socket);
        peer.destroy();
      });
    }
    client.on("data", (bytes) => {
      if (this.isDroppingTraffic) return;
      shouldDropResponse ||= this.#consumeFault("request", bytes);
      server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (shouldDropResponse || this.#consumeFault("response", bytes)) client.destroy();
      else if (!this.isDroppingTraffic) client.write(bytes);
    });
  }
}
