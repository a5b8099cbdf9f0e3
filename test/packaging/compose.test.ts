import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { STDOUT_ROUTE_TOML } from "../config/fixtures.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { startAlertyg } from "../support/fixture.ts";
import { requireProgram } from "../support/programs.ts";

const cwd = new URL("../..", import.meta.url);
const runProgram = (program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

function getServices(context, ...flags) {
  const compose = requireProgram(context, "docker-compose");
  return JSON.parse(runProgram(compose, "-f", "compose.example.yml", ...flags, "config", "--format", "json"))
    .services;
}

test("Compose runs alertyG alone, with its data on a named volume where the image keeps it", (context) => {
  const { alertyg, ...others } = getServices(context);
  const [, target] = /^VOLUME (.+)$/m.exec(readFileSync(new URL("Dockerfile", cwd), "utf8"));
  expect(others).toEqual({});
  expect(alertyg.ports).toMatchObject([{ target: 7313, published: "7313" }]);
  expect(alertyg.volumes).toContainEqual(
    expect.objectContaining({ type: "volume", source: "alertyg-data", target }),
  );
});

test("the profile adds Alertmanager and Prometheus, and every file that they mount exists", (context) => {
  const services = getServices(context, "--profile", "monitoring");
  const mounts = Object.values(services).flatMap(({ volumes }) =>
    volumes.filter(({ type }) => type === "bind"),
  );
  expect(Object.keys(services).sort()).toEqual(["alertmanager", "alertyg", "prometheus"]);
  expect(mounts.map(({ source }) => existsSync(source))).toEqual([true, true, true, true]);
});

test("Alertmanager and Prometheus accept their files", (context) => {
  const [amtool, promtool] = [requireProgram(context, "amtool"), requireProgram(context, "promtool")];
  expect(runProgram(amtool, "check-config", "examples/compose/alertmanager.yml")).toContain("SUCCESS");
  expect(runProgram(promtool, "check", "config", "examples/compose/prometheus.yml")).toContain(
    "1 rules found",
  );
});

test("the health check passes while alertyG is ready, and fails after it has stopped", async (context) => {
  const [, , ...args] = getServices(context).alertyg.healthcheck.test;
  const alertyg = await startAlertyg({ config: STDOUT_ROUTE_TOML });
  const command = [process.execPath, ...args.map((arg) => arg.replace("http://127.0.0.1:7313", alertyg.url))];
  expect(command.join()).toContain(`${alertyg.url}/health`);
  expect((await new ChildProcessHandle(command).exited).code).toBe(0);
  await alertyg.stop();
  expect((await new ChildProcessHandle(command).exited).code).toBe(1);
});
