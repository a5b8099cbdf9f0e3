import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { startAlertyg, startChat } from "../support/fixture.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";

const cwd = fileURLToPath(new URL("../../examples/", import.meta.url));
const readExample = (name) => readFileSync(cwd + name, "utf8");
const runProgram = (program, args) => execFileSync(program, args.split(" "), { cwd, encoding: "utf8" });
const RULES = readExample("prometheus/rules.yml");

test("the Prometheus rules pass their tests, which cover each of them", (context) => {
  expect(runProgram(requireProgram(context, "promtool"), "test rules prometheus/rules.test.yml")).toContain(
    "SUCCESS",
  );
  const tested = readExample("prometheus/rules.test.yml").match(/(?<=alertname: )\w+(?=\s+exp_alerts)/g);
  expect(tested).toEqual(RULES.match(/(?<=- alert: )\w+/g));
});

test("Alertmanager routes each of those rules around alertyG, and other alerts to it", (context) => {
  const amtool = requireProgram(context, "amtool");
  const getReceiver = (labels) =>
    runProgram(amtool, `config routes test --config.file=prometheus/alertmanager.yml ${labels}`).trim();
  for (const labels of new Set(RULES.match(/(?<=labels: \{ ).*(?= \})/g))) {
    expect(getReceiver(labels.replaceAll(": ", "=").replaceAll(",", ""))).toBe("around-alertyg");
  }
  expect(getReceiver("alertname=DiskFull")).toBe("alertyg");
});

test("the Kubernetes configuration delivers, and the probes and the rules' metrics exist", async () => {
  const manifest = readExample("kubernetes/alertyg.yaml");
  const secrets = /name: secrets, mountPath: ([^,]+)/.exec(manifest)[1];
  const chat = await startChat({ intervalMs: 0 });
  const alertyg = await startAlertyg({
    config: readExample("kubernetes/config.toml").replace(secrets, "secrets"),
    files: { "secrets/devops-webhook": chat.webhook("AAAAdevops") },
  });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("InCluster")));
  await chat.waitForMessage("InCluster");
  for (const path of manifest.match(/(?<=httpGet: \{ path: )[^,]+/g)) {
    expect((await alertyg.request(path)).status).toBe(200);
  }
  const { text } = await alertyg.getMetrics();
  for (const name of RULES.match(/alertyg_\w+/g)) expect(text).toMatch(new RegExp(`^${name}[ {]`, "m"));
});
