import { StartupError } from "../../common/startup-error.ts";
import { RedisReplyError, type SendCommand } from "../../redis/connection.ts";
import { SCHEMA_VERSION } from "./schema.ts";
import type { RedisSettings } from "./settings.ts";

// XTRIM has had MINID since Redis 6.2. Valkey reports itself as Redis 7.2.
const MIN_VERSION = "6.2";
const CONFIG_NAMES = [
  "appendonly",
  "appendfsync",
  "no-appendfsync-on-rewrite",
  "maxmemory",
  "maxmemory-policy",
];

/** The fields of INFO and the values of `CONFIG_NAMES`, as far as the server allows reading them. */
type ServerInfo = ReadonlyMap<string, string>;

export interface ServerValidation {
  /** Changes when the server restarts or is replaced. Undefined if the server forbids INFO. */
  readonly runId: string | undefined;
  readonly warnings: readonly string[];
}

/** Rejects with a `StartupError` if a retry would not help. */
export async function validateServer(
  send: SendCommand,
  { prefix, allowsDataLoss }: RedisSettings,
): Promise<ServerValidation> {
  const info = await readServerInfo(send);
  const version = info.get("redis_version") ?? MIN_VERSION;
  if (version.localeCompare(MIN_VERSION, "en", { numeric: true }) < 0) {
    throw new StartupError(`redis_url points to Redis ${version}; alertyG requires ${MIN_VERSION} or later`);
  }
  if (info.get("cluster_enabled") === "1") {
    throw new StartupError(
      "redis_url points to a Redis Cluster node; alertyG requires a server without sharding",
    );
  }
  if (info.get("role") === "slave") throw new Error("the server is a read-only replica");
  const storedVersion = Number(await send("GET", `${prefix}format`));
  if (storedVersion > SCHEMA_VERSION) {
    throw new StartupError(
      `the Redis data under the prefix "${prefix}" has format version ${storedVersion}, from a newer alertyG; this ` +
        `release supports up to version ${SCHEMA_VERSION}. Run the newer release, or use another redis_prefix`,
    );
  }

  const risks = findDurabilityRisks(info);
  const riskMessage = `Redis can lose alerts that were accepted: ${risks.join("; ")}`;
  if (risks.length > 0 && !allowsDataLoss) {
    throw new StartupError(
      `${riskMessage}. If you cannot change these settings and accept the risk, set redis_allow_data_loss = true`,
    );
  }
  const warnings = risks.length > 0 ? [riskMessage] : [];
  if (!info.has("appendfsync")) {
    warnings.push(
      "cannot read the Redis settings with CONFIG GET. Accepted alerts are durable only with appendonly yes, " +
        "appendfsync always and maxmemory-policy noeviction",
    );
  }
  if (hasEvictionPolicy(info, "volatile")) {
    warnings.push(
      "at maxmemory, Redis will evict the state for deduplication, resolutions and threads; " +
        "set maxmemory-policy to noeviction",
    );
  }
  return { runId: info.get("run_id"), warnings };
}

function findDurabilityRisks(info: ServerInfo): string[] {
  const risks: string[] = [];
  const checkSetting = (name: string, expected: string, actual = info.get(name) ?? expected): void => {
    if (actual !== expected) risks.push(`${name} is ${actual}, so set it to ${expected}`);
  };
  checkSetting("appendonly", "yes", info.get("aof_enabled") === "0" ? "no" : undefined);
  checkSetting("appendfsync", "always");
  checkSetting("no-appendfsync-on-rewrite", "no");
  if (hasEvictionPolicy(info, "allkeys")) checkSetting("maxmemory-policy", "noeviction");
  return risks;
}

function hasEvictionPolicy(info: ServerInfo, policyPrefix: "allkeys" | "volatile"): boolean {
  return info.get("maxmemory") !== "0" && (info.get("maxmemory-policy")?.startsWith(policyPrefix) ?? false);
}

/** Managed servers often forbid CONFIG, and some also forbid INFO. */
async function readServerInfo(send: SendCommand): Promise<ServerInfo> {
  const sendIfAllowed = (command: string, ...args: string[]): Promise<unknown> =>
    send(command, ...args).catch((error) => {
      if (!(error instanceof RedisReplyError) || /^(LOADING|BUSY)/.test(error.message)) throw error;
    });
  const [infoText, ...settings] = await Promise.all([
    sendIfAllowed("INFO"),
    ...CONFIG_NAMES.map((name) => sendIfAllowed("CONFIG", "GET", name)),
  ]);
  const info = new Map<string, string>();
  for (const [, name = "", value = ""] of String(infoText).matchAll(/^(\w+):(.*)$/gm)) {
    info.set(name === "maxmemory_policy" ? "maxmemory-policy" : name, value);
  }
  for (const setting of settings as ([string, string] | undefined)[]) {
    if (setting?.length === 2) info.set(...setting);
  }
  return info;
}
