import { expect, test } from "vitest";
import { startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";

const UNROUTED = "alertyg_groups_dropped_no_route_total";

test("routes by the query, then the group's channel, then the alert's channel, then the receiver", async () => {
  const { chat, alertyg } = await startFixture({ routes: { query: {}, group: {}, alert: {}, "team.a": {} } });
  const createRoutedPayload = (
    name: string,
    groupChannel?: string,
    channel?: string,
    receiver = "team\\.a",
  ) =>
    createPayload(createFiringAlert(name, { channel }), {
      receiver,
      groupLabels: { alertname: name, ...(groupChannel && { channel: groupChannel }) },
    });

  await alertyg.post(createRoutedPayload("ByQuery", "group", "alert"), { path: "/dispatch?route=query" });
  await alertyg.post(createRoutedPayload("ByRoomName", "group", "alert"), {
    path: "/dispatch?room_name=query",
  });
  await alertyg.postAndExpectAccepted(
    createRoutedPayload("ByGroup", "group", "alert"),
    createRoutedPayload("ByAlert", undefined, "alert"),
    createRoutedPayload("ByReceiver"),
    createRoutedPayload("ByOperator", undefined, undefined, "monitoring/my-config/team\\.a"),
  );
  await alertyg.stop();

  const spaces = chat.messages.map(({ text, space }) => [/By[A-Z]\w+/.exec(text)?.[0], space]);
  expect(Object.fromEntries(spaces)).toEqual({
    ByQuery: "AAAAquery",
    ByRoomName: "AAAAquery",
    ByGroup: "AAAAgroup",
    ByAlert: "AAAAalert",
    ByReceiver: "AAAAteam.a",
    ByOperator: "AAAAteam.a",
  });
  expect(spaces).toHaveLength(6);
});

test("splits a group by channel, and counts and logs the channels that have no route", async () => {
  const { chat, alertyg } = await startFixture({ routes: { web: {}, db: {}, devops: {} } });
  const channelByHost = { "host-a": "web", "host-b": "db", "host-c": "web", "host-d": "x" };
  const alerts = Object.entries(channelByHost).map(([instance, channel]) =>
    createFiringAlert("Down", { channel, instance }),
  );

  await alertyg.postAndExpectAccepted(createPayload(alerts));
  expect(await alertyg.getMetric(UNROUTED)).toBe(1);

  await alertyg.postAndExpectAccepted(
    // The receiver names a route, but it is not used because the alert has a channel.
    createPayload(createFiringAlert("Misspelled", { channel: "dev-ops" }), { receiver: "devops" }),
    createPayload(createFiringAlert("Inherited", { channel: "constructor" })),
    createPayload(createFiringAlert("NoChannel", { channel: undefined })),
  );
  expect(await alertyg.getMetric(UNROUTED)).toBe(4);
  await alertyg.waitForLog(/dev-ops/);
  await alertyg.stop();

  const hostsBySpace = chat.messages.map(({ space, text }) => [space, [...new Set(text.match(/host-\w/g))]]);
  expect(Object.fromEntries(hostsBySpace)).toEqual({ AAAAdb: ["host-b"], AAAAweb: ["host-a", "host-c"] });
  expect(chat.requests).toHaveLength(2);
});

test("routes by route_label to every destination of a route, and sends other alerts to fallback_route", async () => {
  const { chat, alertyg } = await startFixture({
    application: { route_label: "team", fallback_route: "fallback" },
    routes: { devops: {}, one: {}, two: {}, both: { to: ["one", "two"] }, fallback: {} },
  });

  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("Routed", { team: "both" })),
    createPayload(createFiringAlert("Misspelled", { team: "dev-ops" })),
    createPayload(createFiringAlert("NoTeam")),
  );
  expect(await alertyg.getMetric(UNROUTED)).toBe(0);
  await alertyg.stop();

  const getSpaces = (name: string) => chat.findMessages(name).map(({ space }) => space);
  expect(getSpaces("Routed").sort()).toEqual(["AAAAone", "AAAAtwo"]);
  expect(getSpaces("Misspelled")).toEqual(["AAAAfallback"]);
  expect(getSpaces("NoTeam")).toEqual(["AAAAfallback"]);
});
