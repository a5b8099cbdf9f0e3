import { createHmac } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cloneExample, createGitHubHeaders, EXAMPLES } from "../sources/github-examples.ts";
import { Alertyg } from "../support/alertyg.ts";
import { GoogleChat } from "../support/google-chat/mock.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";

const SECRETS = {
  github: "gh-7f3a9c1e",
  ci: "ci-5b2d8e40",
  prom: "prom-91c4d7aa",
  dispatch: "dispatch-3e6f01bd",
};
let chat: GoogleChat;
let alertyg: Alertyg;

beforeAll(async () => {
  chat = await GoogleChat.start({ intervalMs: 0 });
  alertyg = new Alertyg({
    config: {
      application: { dispatch_token: SECRETS.dispatch, log_level: "debug", max_body_bytes: 1_000_000 },
      defaults: { min_interval: "0s" },
      routes: { devops: { webhook_url: chat.webhook("AAAAdevops") } },
      destinations: { events: { webhook_url: chat.webhook("AAAAevents") } },
      sources: {
        github: { secret: SECRETS.github },
        ci: { type: "message", secret: SECRETS.ci },
        prom: { type: "alertmanager", secret: SECRETS.prom },
        timed: {
          type: "alertmanager",
          secret: SECRETS.prom,
          signature_header: "X-Sig",
          timestamp_header: "X-Time",
        },
      },
      rules: { events: { sources: ["github", "ci"], unless: { tags: "quiet" }, to: ["events"] } },
    },
  });
  await alertyg.start();
});

afterAll(async () => {
  await Promise.all([alertyg.close(), chat.close()]);
  expect(chat.violations).toEqual([]);
  const allOutput = alertyg.output + alertyg.responses.map(({ text }) => text).join();
  for (const secret of Object.values(SECRETS)) expect(allOutput).not.toContain(secret);
});

/** Returns the HTTP status, followed by the body's `reason` or `status`. */
async function postAndGetResult(path, payload, headers = {}) {
  const { status, text } = await alertyg.post(payload, { path, headers });
  const body = text ? JSON.parse(text) : {};
  return [status, body.reason ?? body.status].join(" ").trim();
}

const createBearerHeader = (token) => ({ authorization: `Bearer ${token}` });

describe("github", () => {
  const sendEvent = (event, payload, headers = {}) => {
    const body = JSON.stringify(payload);
    return postAndGetResult("/hooks/github", body, {
      ...createGitHubHeaders(event, body, SECRETS.github),
      ...headers,
    });
  };

  test("delivers each example of a supported type with its link, and returns 204 for the others", async () => {
    const supportedTypes =
      /^(pull_request (opened|reopened|ready_for_review|review_requested|closed)|release published|workflow_run completed)$/;
    let deliveredCount = 0;
    for (const { name, payload } of EXAMPLES) {
      const isSupported = supportedTypes.test(`${name} ${payload.action}`);
      expect([name, await sendEvent(name, payload)]).toEqual([name, isSupported ? "202 stored" : "204"]);
      if (isSupported)
        expect(JSON.stringify(await chat.waitForRequest(++deliveredCount))).toContain(payload[name].html_url);
    }
    expect(deliveredCount).toBeGreaterThan(10);
  });

  test("deduplicates a redelivery, also after a crash", async () => {
    const payload = cloneExample("release", "published");
    payload.release.name = "Sent thrice";
    const id = { "x-github-delivery": "72d3162e-cc78-11e3-81ab-4c9367dc0958" };
    expect([await sendEvent("release", payload, id), await sendEvent("release", payload, id)]).toEqual([
      "202 stored",
      "202 duplicate",
    ]);
    await alertyg.waitForEmptyQueues();
    await alertyg.crashAndRestart();
    expect(await sendEvent("release", payload, id)).toBe("202 duplicate");
    expect(chat.findMessages("Sent thrice")).toHaveLength(1);
  });

  test("rejects a wrong or missing signature, and counts it", async () => {
    const countBefore = await alertyg.getMetric("alertyg_dispatches_rejected_total", {
      reason: "bad_signature",
    });
    expect(await sendEvent("ping", {}, createGitHubHeaders("ping", "{}", "another"))).toBe(
      "400 bad_signature",
    );
    expect(await postAndGetResult("/hooks/github", {}, createBearerHeader(SECRETS.github))).toBe(
      "400 bad_signature",
    );
    expect(await alertyg.getMetric("alertyg_dispatches_rejected_total", { reason: "bad_signature" })).toBe(
      countBefore + 2,
    );
  });

  test("accepts a form body", async () => {
    const body = new URLSearchParams({
      payload: JSON.stringify(cloneExample("release", "published")),
    }).toString();
    const headers = {
      ...createGitHubHeaders("release", body, SECRETS.github),
      "content-type": "application/x-www-form-urlencoded",
    };
    expect(await postAndGetResult("/hooks/github", body, headers)).toBe("202 stored");
  });
});

describe("message", () => {
  const sendMessage = (title, { query = "", headers = createBearerHeader(SECRETS.ci), ...fields } = {}) =>
    postAndGetResult(`/hooks/ci${query}`, { Title: title, Message: "text", ...fields }, headers);

  test("accepts the token in either header, and delivers two identical messages", async () => {
    expect(await sendMessage("Twins")).toBe("202 stored");
    expect(await sendMessage("Twins", { headers: { "x-auth-token": SECRETS.ci } })).toBe("202 stored");
    await chat.waitForMessage("Twins", 2);
  });

  test("drops a second request with the same Idempotency-Key", async () => {
    const headers = { ...createBearerHeader(SECRETS.ci), "idempotency-key": "job-7" };
    expect([await sendMessage("Once", { headers }), await sendMessage("Once", { headers })]).toEqual([
      "202 stored",
      "202 duplicate",
    ]);
  });

  test.each([{}, createBearerHeader(SECRETS.dispatch), { "x-auth-token": "" }])(
    "rejects the credentials %#",
    async (headers) => {
      expect(await sendMessage("No", { headers })).toBe("401 unauthorized");
    },
  );

  test("a message that no rule matches is ignored, unless it names a route", async () => {
    expect(await sendMessage("Ignored", { tags: "a,quiet" })).toBe("204");
    expect(await sendMessage("Lost", { tags: "quiet", query: "?route=nowhere" })).toBe("202 unrouted");
    expect(await sendMessage("Named", { tags: "quiet", query: "?route=devops" })).toBe("202 stored");
    expect(JSON.stringify((await chat.waitForMessage("Named")).request)).toContain("AAAAdevops");
  });

  test("has the limits of /dispatch", async () => {
    expect(await sendMessage("x".repeat(1_000_000))).toBe("413 body_too_large");
    expect(
      await sendMessage("Form", {
        headers: { ...createBearerHeader(SECRETS.ci), "content-type": "application/x-www-form-urlencoded" },
      }),
    ).toBe("415 unsupported_media_type");
    expect(await sendMessage("")).toBe("400 invalid_payload");
  });
});

describe("alertmanager", () => {
  const createBody = (name) => JSON.stringify(createPayload(createFiringAlert(name)));
  const computeHmac = (text) => createHmac("sha256", SECRETS.prom).update(text).digest("hex");

  test("accepts only its own token, as a bearer token or a password", async () => {
    const createBasicHeader = (password) => ({ authorization: `Basic ${btoa(`grafana:${password}`)}` });
    expect(
      await postAndGetResult("/hooks/prom", createBody("ByBearer"), createBearerHeader(SECRETS.prom)),
    ).toBe("202 stored");
    expect(
      await postAndGetResult("/hooks/prom", createBody("ByBasic"), createBasicHeader(SECRETS.prom)),
    ).toBe("202 stored");
    expect(await postAndGetResult("/hooks/prom", createBody("No"), createBasicHeader("wrong"))).toBe(
      "401 unauthorized",
    );
    expect(
      await postAndGetResult("/hooks/prom", createBody("No"), createBearerHeader(SECRETS.dispatch)),
    ).toBe("401 unauthorized");
    expect(await postAndGetResult("/dispatch", createBody("No"), createBearerHeader(SECRETS.prom))).toBe(
      "401 unauthorized",
    );
    await chat.waitForMessages(["ByBearer", "ByBasic"]);
  });

  test("accepts Grafana's signature of the body", async () => {
    const headers = { "x-grafana-alerting-signature": computeHmac(createBody("Signed")) };
    expect(await postAndGetResult("/hooks/prom", createBody("Signed"), headers)).toBe("202 stored");
    expect(await postAndGetResult("/hooks/prom", createBody("Forged"), headers)).toBe("400 bad_signature");
  });

  test("with a timestamp header, accepts only a recent signature that covers the timestamp", async () => {
    const body = createBody("Timed");
    const now = Math.floor(Date.now() / 1000);
    const sendSigned = (time, signed) =>
      postAndGetResult("/hooks/timed", body, { "x-time": `${time}`, "x-sig": computeHmac(signed) });
    expect(await sendSigned(now, `${now}:${body}`)).toBe("202 stored");
    expect(await sendSigned(now - 400, `${now - 400}:${body}`)).toBe("400 bad_signature");
    expect(await sendSigned(now, `${now - 400}:${body}`)).toBe("400 bad_signature");
    expect(await sendSigned("", body)).toBe("400 bad_signature");
  });
});

test.each(["nope", "dispatch", "constructor"])("/hooks/%s is not a source", async (name) => {
  expect(
    await postAndGetResult(
      `/hooks/${name}`,
      createPayload(createFiringAlert("No")),
      createBearerHeader(SECRETS.dispatch),
    ),
  ).toBe("404 unknown_source");
});

test("a GET request to a webhook returns 405 with the allowed methods", async () => {
  const { status, headers } = await alertyg.request("/hooks/github");
  expect([status, headers.get("allow")]).toEqual([405, "POST, PUT"]);
});
