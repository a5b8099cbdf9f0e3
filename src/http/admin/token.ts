import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { formatFileError } from "../../common/diagnostics.ts";
import type { Logger } from "../../common/logger.ts";
import { Secret } from "../../common/secret.ts";
import type { Config } from "../../config/config.ts";

export function getAdminTokenPath(dataDir: string): string {
  return resolve(dataDir, "admin-token");
}

export function readAdminToken(file: string): string {
  return readFileSync(file, "utf8").trim();
}

/** Returns the configured token, or else the one in `data_dir`. Without a token, only the admin API is disabled. */
export function resolveAdminToken(config: Config, isStoreShared: boolean, log: Logger): Secret | undefined {
  const { adminToken, dataDir } = config.application;
  if (adminToken) return adminToken;
  const file = getAdminTokenPath(dataDir);
  try {
    const token = readOrCreateToken(file);
    config.redactor.addSecret(token);
    if (isStoreShared) {
      log.warn({ file }, "only this replica has this admin token; set the same admin_token on all replicas");
    } else {
      log.info({ file }, "the admin token for /console and /api is in this file");
    }
    return new Secret(token);
  } catch (error) {
    log.warn(
      { file },
      `cannot store an admin token (${formatFileError(error)}), so /console and /api are disabled; set admin_token`,
    );
    return undefined;
  }
}

function readOrCreateToken(file: string): string {
  // Permissions can be widened externally, for example by Kubernetes' fsGroup.
  if (existsSync(file) && statSync(file).mode & 0o077) chmodSync(file, 0o600);
  const storedToken = existsSync(file) ? readAdminToken(file) : "";
  if (storedToken !== "") return storedToken;
  const token = randomBytes(24).toString("hex");
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, `${token}\n`, { mode: 0o600 });
  return token;
}
