import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { getSharedRedis } from "../../store/fixtures.ts";
import { AdminClient } from "../../support/admin-client.ts";
import type { FixtureOptions } from "../../support/fixture.ts";
import { startInProcess, startInProcessFixture } from "../../support/in-process.ts";
import {
  createFiringAlert,
  createPayload,
  createResolvedAlert,
  generateNames,
} from "../../support/payloads.ts";
import { waitUntil } from "../../support/wait-until.ts";

const ENDPOINTS = [
  "GET status",
  "GET history",
  "GET history/1",
  "GET dead-letters",
  "POST replay",
  "POST discard",
  "POST reload",
  "GET routing",
  "POST routing/dry-run",
  "GET templates",
  "POST templates/preview",
];

async function startAdminFixture(options?: FixtureOptions) {
  const fixture = await startInProcessFixture(options);
  return { ...fixture, admin: new AdminClient(fixture.alertyg) };
}

function describeForEachStore(name: string, declareTests: (start: typeof startAdminFixture) => void) {
  describe.each(["SQLite", "Redis"])(`${name}, on %s`, (store) => {
    let storeSettings = {};
    beforeEach(async (context) => {
      if (store !== "Redis") return;
      storeSettings = { redis_url: (await getSharedRedis(context)).url, redis_prefix: `${randomUUID()}:` };
    });
    declareTests((options) =>
      startAdminFixture({ ...options, application: { ...storeSettings, ...options?.application } }),
    );
  });
}

describeForEachStore("the history", (start) => {
  test("reports how a notification was routed, and its outcome at each destination", async () => {
    const { alertyg, chat, admin } = await start({
      routes: { devops: { to: ["good", "gone"] }, good: {}, gone: {} },
    });
    chat.injectFault({ status: 404 }, { when: ({ url }) => url.pathname.includes("AAAAgone") });
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull", { instance: "db1" })));
    const sent = await admin.waitForDelivery({ state: "sent" });
    const { id } = await admin.waitForDelivery({ q: "instance=db1", state: "dead" });

    const detail = await admin.requestJson(`history/${id}`);
    expect(detail).toMatchObject({
      destination: "gone",
      title: "DiskFull",
      via: ["routes.devops"],
      outcome: `Dead letter: ${detail.outcomeDetail}`,
      outcomeDetail: expect.stringContaining("404"),
      alerts: [{ status: "firing", severity: "warning", labels: { instance: "db1" } }],
      siblings: [{ id: sent.id, destination: "good", outcome: expect.stringMatching(/^Sent/) }],
    });
    expect(detail.attempts.map(({ reason }) => /404/.test(reason))).toEqual([true, true, true]);
    expect((await admin.requestJson("status")).destinations).toMatchObject([
      { name: "good", type: "google_chat", health: "ok", waiting: 0, deadLetters: 0 },
      { name: "gone", health: "failing", deadLetters: 1, lastAttempt: { outcome: "rejected" } },
    ]);
  });

  test("links a merged delivery to its merge target, and reports a duplicate", async () => {
    const { alertyg, chat, admin } = await start();
    const release = chat.deferNextResponse();
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("First")));
    await chat.waitForRequest();
    const alert = createFiringAlert("Flapping");
    await alertyg.postAndExpectAccepted(
      createPayload(alert),
      createPayload(createResolvedAlert(alert)),
      createPayload(createResolvedAlert(alert)),
    );
    expect((await admin.requestJson("status")).destinations).toMatchObject([
      { waiting: 2, oldestAgeMs: expect.any(Number) },
    ]);
    release();
    const target = await admin.waitForDelivery({ q: "Flapping", state: "sent" });
    const merged = await admin.waitForDelivery({ state: "merged" });

    expect(await admin.requestJson(`history/${merged.id}`)).toMatchObject({
      mergedInto: target.id,
      carrier: { id: target.id, state: "sent", attempts: [{ outcome: "sent" }] },
      siblings: [],
    });
    expect((await admin.waitForDelivery({ state: "duplicate" })).outcome).toMatch(/duplicate/);
  });

  test("paginates the matches, newest first, with no cursor after the last page", async () => {
    const { alertyg, admin } = await start();
    const names = generateNames("Alert", 12);
    await alertyg.postAndExpectAccepted(
      ...names.map((name, index) =>
        createPayload(createFiringAlert(name, { side: index % 2 ? "Сервер" : "b" })),
      ),
    );
    const pages = [];
    for (let before = ""; before !== undefined;) {
      const { entries, next } = await admin.requestJson(`history?q=side%3Dсервер&limit=3&before=${before}`);
      pages.push(entries.map(({ title }) => title));
      before = next;
    }
    expect(pages).toEqual([
      [names[11], names[9], names[7]],
      [names[5], names[3], names[1]],
    ]);
  });

  test("keeps a destination's last attempt across a restart", async () => {
    const { alertyg, chat, admin } = await start();
    chat.injectFault({ status: 404 });
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Lost")));
    await admin.waitForDelivery({ state: "dead" });
    await alertyg.stop();
    await alertyg.start();
    const { destinations } = await admin.requestJson("status");
    expect(destinations).toMatchObject([{ health: "failing", lastAttempt: { outcome: "rejected" } }]);
  });
});

describeForEachStore("dead letters", (start) => {
  test("are replayed by id or discarded, and an unknown id is reported as skipped", async () => {
    const { alertyg, chat, admin } = await start();
    const clearFault = chat.injectFault({ status: 404 });
    await alertyg.postAndExpectAccepted(
      createPayload(createFiringAlert("Replayed")),
      createPayload(createFiringAlert("Discarded")),
    );
    const [discarded, replayed] = await waitUntil("two dead letters", async () => {
      const { entries } = await admin.requestJson("dead-letters");
      return entries.length === 2 && entries;
    });
    clearFault();

    expect(await admin.requestJson("replay", { ids: [replayed.id, 999_999] })).toMatchObject({
      ids: [replayed.id],
      skipped: [{ id: 999_999 }],
    });
    await chat.waitForMessage("Replayed");
    expect(await admin.requestJson("discard", { all: true })).toEqual({ ids: [discarded.id], skipped: [] });
    expect(await admin.requestJson("dead-letters")).toEqual({ entries: [] });
    expect(chat.findMessages("Discarded")).toEqual([]);
  });

  test("an unrouted notification is replayed after a route is added, and only once for concurrent requests", async () => {
    const { alertyg, chat, config, admin } = await start({ application: { duplicate_window: "0s" } });
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Unrouted", { channel: "dba" })));
    expect((await admin.requestJson("replay", { all: true })).skipped).toHaveLength(1);

    await admin.reload({ ...config, routes: { dba: { webhook_url: chat.webhook("AAAAdba") } } });
    const responses = await Promise.all([1, 2, 3].map(() => admin.requestJson("replay", { all: true })));
    expect(responses.flatMap(({ ids }) => ids)).toHaveLength(1);
    await alertyg.waitForEmptyQueues();
    expect(chat.findMessages("Unrouted")).toHaveLength(1);
  });
});

test("replicas on Redis report the same status, and each can replay", async (context) => {
  const admin_token = "shared-by-all-1";
  const { alertyg, chat, config } = await startAdminFixture({
    application: { redis_url: (await getSharedRedis(context)).url, redis_prefix: "replicas:", admin_token },
  });
  const clients = [alertyg, await startInProcess({ config })].map(
    (replica) => new AdminClient(replica, admin_token),
  );
  const clearFault = chat.injectFault({ status: 404 });
  const waitForStatus = (health: string, deadLetters: number) =>
    waitUntil(health, async () => {
      const statuses = await Promise.all(
        clients.map(async (client) => (await client.requestJson("status")).destinations[0]),
      );
      return statuses.every((status) => status.health === health && status.deadLetters === deadLetters);
    });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Shared")));
  await waitForStatus("failing", 1);
  clearFault();
  await Promise.all(clients.map((client) => client.requestJson("replay", { all: true })));
  await waitForStatus("ok", 0);
  expect(chat.findMessages("Shared")).toHaveLength(1);
});

describe("routing", () => {
  test("returns the matrix, and a dry run stores and sends nothing", async () => {
    const { chat, admin } = await startAdminFixture({ routes: { devops: {}, both: { to: ["devops"] } } });
    const { matrices } = await admin.requestJson("routing");
    expect(matrices[0].rows[1]).toMatchObject({
      name: "both",
      cells: Array(3).fill({ destinations: ["devops"] }),
    });
    expect(
      (await admin.requestJson("routing/dry-run", { labels: { channel: "both" } })).destinations,
    ).toEqual([{ name: "devops", via: ["routes.both"], alerts: [0] }]);
    const unrouted = await admin.requestJson("routing/dry-run", {
      payload: createPayload(createFiringAlert("A")),
      route: "nope",
    });
    expect(unrouted).toMatchObject({ destinations: [], unrouted: { names: ["nope"], alerts: [0] } });
    expect(await admin.searchHistory({})).toEqual([]);
    expect(chat.requests).toEqual([]);
  });
});

describe("templates", () => {
  test("previews a stored delivery as it was sent, and each sample", async () => {
    const templates = { message: "Now {{ .Status }}: {{ .CommonLabels.alertname }}" };
    const { alertyg, chat, admin } = await startAdminFixture({ templates, defaults: { thread: "off" } });
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Real")));
    const { request } = await chat.waitForMessage("Real");
    const { id } = await admin.waitForDelivery({});
    const { samples, destinations } = await admin.requestJson("templates");
    expect(destinations).toEqual([{ name: "devops", type: "google_chat", templates, files: [] }]);

    const requestPreview = (fields: object) =>
      admin.requestJson("templates/preview", { destination: "devops", ...fields });
    expect((await requestPreview({ id })).bodies).toEqual([request.body]);
    for (const { name } of samples) {
      expect((await requestPreview({ sample: name, templates: {} })).bodies[0]).toContain("DiskAlmostFull");
    }
    const digest = await requestPreview({ id, asDigest: true, templates: { digest: "Brief {{ .Status }}" } });
    expect(digest.bodies[0]).toContain("Brief firing");
    const perAlert = await requestPreview({
      sample: "large",
      templates: { per: "alert", message: "{{ .Status }}" },
    });
    expect([perAlert.bodies.length, perAlert.isCutShort]).toEqual([10, true]);
  });

  test("aborts a long-running template, and continues to deliver", async () => {
    const { alertyg, chat, admin } = await startAdminFixture();
    const templates = { message: "{{ range 100000000000 }}{{ end }}" };
    const { problems } = await admin.requestJson("templates/preview", {
      destination: "devops",
      sample: "large",
      templates,
    });
    expect(problems).toMatchObject([{ message: expect.stringMatching(/rendering takes more than/) }]);
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("After")));
    await chat.waitForMessage("After");
  });

  test.each([
    ["a\n {{ toUper .Status }}", 2, /toUper/],
    ["a\n\n{{ index .Alerts 5 }}", 3, /out of range/],
  ])("returns the position of the problem in %j", async (message, line, cause) => {
    const { admin } = await startAdminFixture();
    const request = { destination: "devops", sample: "firing", templates: { message } };
    expect(await admin.requestJson("templates/preview", request)).toMatchObject({
      bodies: [],
      problems: [
        { source: "message", line, column: expect.any(Number), message: expect.stringMatching(cause) },
      ],
    });
  });
});

describeForEachStore("every endpoint", (start) => {
  test("returns 401 unless the admin token is in the header, and is never cached", async () => {
    const { alertyg, admin } = await start({ application: { dispatch_token: "for-senders-123" } });
    const { token } = admin;
    for (const endpoint of [...ENDPOINTS, "GET unknown"]) {
      const [method, path] = endpoint.split(" ");
      for (const headers of [{}, { authorization: "Bearer for-senders-123" }, { cookie: `token=${token}` }]) {
        const response = await alertyg.request(`/api/${path}?token=${token}`, { method, headers });
        expect(response.status, endpoint).toBe(401);
        expect(response.headers.get("cache-control")).toBe("no-store");
        expect(response.headers.get("access-control-allow-origin")).toBeNull();
      }
    }
    expect((await admin.request("status")).headers.get("cache-control")).toBe("no-store");
  });

  test("describes the error in an invalid request", async () => {
    const { admin } = await start();
    const cases: [string, unknown, number, RegExp][] = [
      ["history?limit=0", undefined, 400, /limit: expected an integer from 1 to 500/],
      ["history?state=lost", undefined, 400, /state.*expected one of waiting/],
      ["history?before=x", undefined, 400, /before: expected a delivery id/],
      ["history?query=x", undefined, 400, /"query"/],
      ['history?q="open', undefined, 400, /q: missing closing quote/],
      ["history/abc", undefined, 400, /id: expected/],
      ["history/7", undefined, 404, /no delivery has the id 7/],
      ["replay", undefined, 405, /POST/],
      ["discard", {}, 400, /either "ids" or "all"/],
      ["discard", { ids: [1], all: true }, 400, /either "ids" or "all"/],
      ["replay", { ids: ["1"] }, 400, /ids\[0\]/],
      ["replay", "{", 400, /JSON/],
      ["replay", " ".repeat(1024 * 1024 + 1), 413, /larger than 1048576/],
      ["routing/dry-run", {}, 400, /exactly one of/],
      ["routing/dry-run", { payload: { alerts: 1 } }, 400, /alerts/],
      ["templates/preview", { destination: "devop", sample: "firing" }, 400, /did you mean "devops"/],
      ["templates/preview", { destination: "devops", templates: { files: ["config.toml"] } }, 400, /"files"/],
    ];
    for (const [path, body, status, error] of cases) {
      const response = await admin.request(path, body);
      expect(response, path).toMatchObject({ status, json: { error: expect.stringMatching(error) } });
    }
    expect((await admin.request("history?q=a=~b")).json).toEqual({ error: expect.any(String), field: "q" });
  });

  test("redacts secrets, including a destination's data", async () => {
    const { alertyg, chat, config, admin } = await start({
      routes: { devops: { data: { key: "R0UT1NGKEY", deep: [{ pin: 90210417 }] } } },
    });
    const url = new URL(config.routes.devops.webhook_url);
    chat.injectFault({ status: 404, body: `no such hook: ${url}` });
    await alertyg.postAndExpectAccepted(
      createPayload(createFiringAlert("Leaky", { hook: url.href, pasted: admin.token })),
    );
    const { id } = await admin.waitForDelivery({ state: "dead" });
    for (const path of ["status", "dead-letters", `history/${id}`, "routing", "templates"])
      await admin.requestJson(path);
    const message = "{{ .CustomData }} {{ .CustomData.key | toLower }}";
    const preview = await admin.requestJson("templates/preview", {
      destination: "devops",
      id,
      templates: { message },
    });

    expect(preview.bodies[0]).toContain("‹data.key›");
    const allOutput = (alertyg.responses.map(({ text }) => text).join() + alertyg.output).toLowerCase();
    for (const secret of [
      url.pathname,
      ...url.searchParams.values(),
      admin.token,
      "R0UT1NGKEY",
      "90210417",
    ]) {
      expect(allOutput).not.toContain(secret.toLowerCase());
    }
  });
});

test("docs/operations.md lists every endpoint", () => {
  const readFile = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
  const page = readFile("docs/operations.md");
  const declared = readFile("src/http/admin/api-types.ts").match(/(?<=^ {2}")\w+ \/api[^"]+/gm);
  expect(page.match(/(?<=^\| `)\w+ \/api[^`]+/gm)).toEqual(declared);
  expect(ENDPOINTS).toEqual(declared.map((key) => key.replace("/api/", "").replace(":id", "1")));
});
