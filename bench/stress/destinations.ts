import { createServer, type Socket } from "node:net";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { AdminClient } from "../../test/support/admin-client.ts";
import { MailServer } from "../../test/support/destinations/mail-server.ts";
import { listenOnLoopback } from "../../test/support/loopback.ts";
import { waitUntil } from "../../test/support/wait-until.ts";
import { formatCount, formatSeconds, withCleanup } from "../benchmark.ts";
import { postAll } from "../sender.ts";
import { Sink } from "../sink.ts";
import { createLoad } from "../workload.ts";
import { startHealthProbe } from "./client.ts";
import { MemoryLimitedAlertyg, type StressCase, type StressRun } from "./harness.ts";

const FAULT_DURATION_MS = 6000;

type ServerBehavior = (socket: Socket, redirectUrl: string) => void;

const respondWith =
  (text: string): ServerBehavior =>
  (socket) =>
    socket.end(text, "latin1");

const floodWith =
  (initialBytes: string, repeatedBytes: string): ServerBehavior =>
  (socket) => {
    const chunk = Buffer.from(repeatedBytes.repeat(Math.ceil(65_536 / repeatedBytes.length)), "latin1");
    socket.write(initialBytes);
    new Readable({
      read() {
        setImmediate(() => this.push(chunk));
      },
    }).pipe(socket);
  };

const respondSlowlyWith =
  (initialBytes: string, repeatedBytes: string): ServerBehavior =>
  (socket) => {
    socket.write(initialBytes);
    const timer = setInterval(() => socket.write(repeatedBytes), 100);
    socket.on("close", () => clearInterval(timer));
  };

const BINARY_DATA = String.fromCharCode(...Array.from({ length: 256 }, (_, index) => (index * 167) % 256));
const ERROR = "HTTP/1.1 500 Error\r\n";
const CHUNKED_ERROR = `${ERROR}transfer-encoding: chunked\r\n\r\n`;

const HTTP_BEHAVIORS: Record<string, ServerBehavior> = {
  "never responds": () => {},
  "sends its headers slowly": respondSlowlyWith(`${ERROR}x-slow: `, "x"),
  "sends its body slowly": respondSlowlyWith(CHUNKED_ERROR, "1\r\nx\r\n"),
  "sends headers without end": floodWith(ERROR, "x-more: x\r\n"),
  "sends a body without end": floodWith(`${ERROR}\r\n`, "x"),
  "sends trailers without end": floodWith(`${CHUNKED_ERROR}0\r\n`, "x-more: x\r\n"),
  "sends 103 without end": floodWith("", "HTTP/1.1 103 Early Hints\r\n\r\n"),
  "sends empty lines without end": floodWith("", "\r\n"),
  "sends binary data": floodWith("", BINARY_DATA),
  "switches protocols": respondSlowlyWith(
    "HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n",
    "x",
  ),
  "truncates its response": respondWith(`${ERROR}content-length: 100\r\n\r\n{"error":`),
  redirects: (socket, redirectUrl) =>
    socket.end(`HTTP/1.1 307 Moved\r\nlocation: ${redirectUrl}\r\ncontent-length: 0\r\n\r\n`),
};

const SMTP_BEHAVIORS: Record<string, ServerBehavior> = {
  "never greets": () => {},
  "sends its greeting slowly": respondSlowlyWith("220-", "x"),
  "sends a line without end": floodWith("220 ", "x"),
  "sends a reply without end": floodWith("", "220-more\r\n"),
  "sends replies without end": floodWith("220 hello\r\n", "250 ok\r\n"),
  "sends empty lines without end": floodWith("", "\r\n"),
  "sends binary data": floodWith("", BINARY_DATA),
  "responds with HTTP": respondWith("HTTP/1.1 400 Bad Request\r\n\r\n"),
  "disconnects after its greeting": respondWith("220 hello\r\n"),
};

/** One destination is faulty and one is healthy. A reload then fixes the faulty one. */
function runFaultyServer(
  protocol: "HTTP" | "SMTP",
  description: string,
  behavior: ServerBehavior,
  report: StressRun["report"],
): Promise<void> {
  return withCleanup(async (use) => {
    const sink = use(await new Sink().listen());
    const mail = use(await new MailServer().listen());
    const { healthy = "", fixed } = sink.createRoutes(["healthy", "fixed"]);
    const sockets = new Set<Socket>();
    let attemptCount = 0;
    // It leaves its own side open, so a connection ends only if alertyG destroys its socket.
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      sockets.add(socket.on("error", () => {}));
      const startAttempt = () => {
        attemptCount++;
        behavior(socket.resume(), healthy);
      };
      if (protocol === "SMTP") startAttempt();
      else socket.once("data", startAttempt);
    });
    use({ close: () => [server.close(), ...[...sockets].map((socket) => socket.destroy())] });
    const port = await listenOnLoopback(server);
    const createConfig = (faulty: object) => ({
      application: { admin_token: "stress-admin-token" },
      defaults: { timeout: "2s", min_interval: "0s", retry_backoff: "50ms", retry_max_backoff: "200ms" },
      routes: { healthy: { webhook_url: healthy }, faulty },
    });
    const faulty =
      protocol === "HTTP" ? { webhook_url: `http://127.0.0.1:${port}/hook` } : { ...mail.settings, port };
    const alertyg = await use(new MemoryLimitedAlertyg({ config: createConfig(faulty) })).start();
    const [idleMs, idleFileCount] = [alertyg.cpuMs, alertyg.openFileCount];
    const stopProbe = startHealthProbe(alertyg.url);
    const faultyLoad = createLoad({ groupCount: 3, channels: ["faulty"] });
    await postAll(alertyg.url, faultyLoad.requests);
    await sleep(FAULT_DURATION_MS);
    const healthyLoad = createLoad({ groupCount: 3, channels: ["healthy"] });
    await postAll(alertyg.url, healthyLoad.requests);
    await sink.waitForAlerts(healthyLoad.hosts);
    const maxLatencyMs = await stopProbe();
    const usage = `${formatSeconds(alertyg.cpuMs - idleMs)} of CPU; peak ${formatCount(alertyg.memory.peak)} MB`;
    const isLeakFree = alertyg.openFileCount <= idleFileCount + 8;
    const isRedirectIgnored = !faultyLoad.hosts.some((host) => sink.receivedAtMs.has(host));

    const adminClient = new AdminClient(alertyg, "stress-admin-token");
    await adminClient.reload(createConfig(protocol === "HTTP" ? { webhook_url: fixed } : mail.settings));
    const isDelivered = (host: string) => sink.receivedAtMs.has(host) || mail.text.includes(host);
    const replay = () =>
      adminClient.requestJson("replay", { all: true }).then(() => faultyLoad.hosts.every(isDelivered));
    const isAllDelivered = await waitUntil("the alerts", replay).catch(() => false);
    report(
      `An ${protocol} server that ${description}`,
      `${attemptCount} attempts; ${usage}; /healthz within ${formatSeconds(maxLatencyMs)}`,
      {
        "closes its connections": isLeakFree,
        "follows no redirect": isRedirectIgnored,
        "delivers every alert after the fix": isAllDelivered,
      },
    );
  });
}

export const stressHttpServers: StressCase = async ({ report }) => {
  for (const [description, behavior] of Object.entries(HTTP_BEHAVIORS))
    await runFaultyServer("HTTP", description, behavior, report);
};

export const stressSmtpServers: StressCase = async ({ report }) => {
  for (const [description, behavior] of Object.entries(SMTP_BEHAVIORS))
    await runFaultyServer("SMTP", description, behavior, report);
};
