import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startAlertyg } from "../support/fixture.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { startRedis } from "../support/replicas.ts";
import { waitUntil } from "../support/wait-until.ts";

test("two replicas with the example's settings deliver through a Redis with the example's flags", async (context) => {
  const args = ["-f", "examples/replicas/compose.yml", "config", "--format", "json"];
  const env = { ...process.env, REDIS_PASSWORD: "5f0c2b9e7a41d863", ADMIN_TOKEN: "9d41c7e05b2a68f3" };
  const cwd = new URL("../..", import.meta.url);
  const { services } = JSON.parse(
    `${execFileSync(requireProgram(context, "docker-compose"), args, { cwd, env })}`,
  );
  const { deploy, environment, volumes, build } = services.alertyg;
  expect(existsSync(`${build.context}/Dockerfile`)).toBe(true);
  expect(existsSync(services.alertmanager.volumes[0].source)).toBe(true);

  const flags = services.redis.command.join(" ").matchAll(/--(\S+) (\S+)/g);
  const settings = Object.fromEntries([...flags].map(([, name, value]) => [name, value]));
  const redis = await startRedis(context, { appendonly: "no", appendfsync: "everysec", ...settings });
  const REDIS_URL = environment.REDIS_URL.replace("@redis:6379", `@127.0.0.1:${redis.port}`);
  const options = { config: readFileSync(volumes[0].source, "utf8"), env: { ...environment, REDIS_URL } };
  const replicas = await Promise.all(Array.from({ length: deploy.replicas }, () => startAlertyg(options)));
  const responses = await Promise.all(
    replicas.map((replica) => replica.post(createPayload(createFiringAlert("DiskFull")))),
  );
  expect(responses.map(({ text }) => JSON.parse(text).status).sort()).toEqual(["duplicate", "stored"]);
  await waitUntil("the message", () => replicas.some(({ output }) => output.includes("DiskFull")));
  expect(replicas.map(({ output }) => output).join()).not.toMatch(/WARN|ERROR/);
});
