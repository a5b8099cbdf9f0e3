import { expect, test } from "vitest";
import { getAlertStatuses } from "../support/alert-status.ts";
import { Alertmanager } from "../support/alertmanager.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { closeAfterTest, startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { waitUntil } from "../support/wait-until.ts";

const TOKEN = "a-token-for-alertmanager";

function startAlertmanager(program: string, alertygUrl: string, receiver = "alertyg") {
  const webhook = { url: `${alertygUrl}/dispatch`, http_config: { authorization: { credentials: TOKEN } } };
  return closeAfterTest(
    new Alertmanager(program, {
      route: { receiver, group_by: ["alertname", "channel"], group_wait: "50ms", group_interval: "500ms" },
      receivers: [{ name: receiver, webhook_configs: [webhook] }],
    }),
  );
}

const createAlert = (alertname: string, labels: object = { channel: "devops" }) => ({
  labels: { alertname, severity: "critical", instance: "db-1:9100", ...labels },
  annotations: { summary: 'Disk "/var" is <5% free', runbook_url: "https://runbooks.example.com/disk" },
  generatorURL: "http://prometheus.example.com:9090/graph?g0.expr=up",
  startsAt: new Date(Date.now() - 600_000).toISOString(),
});

const resolveAlert = (alert: object) => ({ ...alert, endsAt: new Date().toISOString() });

test("delivers an alert that fires and resolves in a real Alertmanager, at Chat's real rate limit", async (context) => {
  const program = requireProgram(context, "prometheus-alertmanager");
  const { chat, alertyg } = await startFixture({ intervalMs: 1000, application: { dispatch_token: TOKEN } });
  const alertmanager = startAlertmanager(program, alertyg.url);
  const alert = createAlert("DiskFull");

  await alertmanager.postAlerts([alert]);
  const firingMessage = await chat.waitForMessage("DiskFull");
  await alertmanager.postAlerts([resolveAlert(alert)]);
  const resolvedMessage = await chat.waitForMessage("DiskFull", 2);

  expect(getAlertStatuses(chat.messages, "DiskFull")).toEqual(["firing", "resolved"]);
  expect(firingMessage.text).toContain('Disk "/var" is <5% free');
  expect(firingMessage.links).toEqual(
    expect.arrayContaining([alert.annotations.runbook_url, alert.generatorURL]),
  );
  expect(firingMessage.links.join("\n")).toContain(`${Alertmanager.externalUrl}/#/silences/new?filter=`);
  expect(resolvedMessage).toMatchObject({ isReply: true, thread: firingMessage.thread });
});

test("delivers every firing and resolution of a real Alertmanager through a queue that overflows", async (context) => {
  const program = requireProgram(context, "prometheus-alertmanager");
  const { chat, alertyg } = await startFixture({
    intervalMs: 50,
    application: { dispatch_token: TOKEN },
    defaults: { queue_size: 2 },
  });
  const alertmanager = startAlertmanager(program, alertyg.url);
  const names = generateNames("DiskFull", 6);
  const alerts = names.map((name) => createAlert(name));
  const getOverflowCount = () =>
    alertyg.getMetric("alertyg_dispatches_rejected_total", { reason: "queue_full" });

  for (const state of ["firing", "resolved"]) {
    const countBefore = await getOverflowCount();
    const release = chat.deferNextResponse();
    await alertmanager.postAlerts(state === "firing" ? alerts : alerts.map(resolveAlert));
    await waitUntil("the queue to overflow", async () => (await getOverflowCount()) > countBefore);
    release();
    await waitUntil(`all to be ${state}`, () =>
      names.every((name) => getAlertStatuses(chat.messages, name).at(-1) === state),
    );
  }

  for (const name of names) expect(getAlertStatuses(chat.messages, name)).toEqual(["firing", "resolved"]);
});

test("routes by a receiver's name as a real Alertmanager sends it", async (context) => {
  const program = requireProgram(context, "prometheus-alertmanager");
  const { chat, alertyg } = await startFixture({ routes: { "team.db": { space: "AAAAdb" } } });

  await startAlertmanager(program, alertyg.url, "team.db").postAlerts([createAlert("DiskFull", {})]);

  expect((await chat.waitForMessage("DiskFull")).space).toBe("AAAAdb");
});

test("promtool reports no problem in alertyG's own metrics", async (context) => {
  const promtool = requireProgram(context, "promtool");
  const { chat, alertyg } = await startFixture();
  chat.injectFault({ status: 503 }, { times: 1 });
  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("DiskFull")),
    createPayload(createFiringAlert("DiskFull", { channel: "nowhere" })),
  );
  await alertyg.post("{");
  await alertyg.waitForDeliveryCount(1);

  const check = new ChildProcessHandle([promtool, "check", "metrics"], {
    input: (await alertyg.getMetrics()).text,
  });
  const { code } = await check.exited;

  // Exit code 3 means lint warnings, which some of prom-client's default metrics cause. 1 means a parse error.
  expect([0, 3]).toContain(code);
  expect(check.output.split("\n").filter((line) => line && !/^(nodejs|process)_/.test(line))).toEqual([]);
});
