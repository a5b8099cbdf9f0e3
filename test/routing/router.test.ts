import { describe, expect, test } from "vitest";
import { createSampleNotification } from "../../src/routing/analysis/sample.ts";
import { githubSourceType } from "../../src/sources/github/source.ts";
import { MESSAGE_NOTIFICATION_SCHEMA } from "../../src/sources/message/parser.ts";
import {
  createGroup,
  createMessage,
  createRoutingFixture,
  getAlertIndexesByDestination,
  SOURCES,
} from "./fixtures.ts";

describe("routes", () => {
  const { router } = createRoutingFixture({ routes: ["a", "b", "c", "team.d"] });

  test("the precedence is the parameter, the group's label, the alert's label, the receiver", () => {
    const fields = { receiver: "team\\.d", groupLabels: { channel: "b" } };
    expect(getAlertIndexesByDestination(router, createGroup([{ channel: "c" }], fields), "a")).toEqual({
      a: [0],
    });
    expect(getAlertIndexesByDestination(router, createGroup([{ channel: "c" }], fields))).toEqual({ b: [0] });
    expect(
      getAlertIndexesByDestination(
        router,
        createGroup([{ channel: "c" }, {}, { channel: "c" }], { receiver: fields.receiver }),
      ),
    ).toEqual({
      c: [0, 2],
      "team.d": [1],
    });
  });

  test("a receiver matches without the Prometheus Operator's prefix", () => {
    expect(
      getAlertIndexesByDestination(router, createGroup([{}], { receiver: "monitoring/config/b" })),
    ).toEqual({ b: [0] });
  });

  test("an unknown route name is reported, and the receiver is not used instead", () => {
    const { targets, unrouted } = router.route(
      createGroup([{ channel: "x" }, { channel: "constructor" }], { receiver: "a" }),
    );
    expect([targets, unrouted.names]).toEqual([[], ["x", "constructor"]]);
  });

  test("a whole group keeps its common labels, and a subset loses them", () => {
    const whole = createGroup([{ channel: "a" }], { commonLabels: { channel: "a" } });
    expect(router.route(whole).targets[0].notification).toBe(whole);
    const split = createGroup([{ channel: "a" }, { channel: "b" }], { commonLabels: {} });
    expect(router.route(split).targets[0].notification.common).toBeUndefined();
  });

  test("route_label names another label", () => {
    const { router } = createRoutingFixture({ routes: ["a", "b"], application: { route_label: "team" } });
    expect(getAlertIndexesByDestination(router, createGroup([{ channel: "a", team: "b" }]))).toEqual({
      b: [0],
    });
  });
});

describe("unrouted", () => {
  const options = {
    routes: ["a", "rest"],
    destinations: ["pager"],
    sources: SOURCES,
    rules: { page: { where: { severity: "critical" }, to: ["pager"] } },
  };
  const group = createGroup([
    { channel: "x", severity: "critical" },
    { severity: "critical" },
    {},
    { channel: "a" },
  ]);

  test("is an alert that names a missing route, or that nothing matches", () => {
    expect(getAlertIndexesByDestination(createRoutingFixture(options).router, group)).toEqual({
      pager: [0, 1],
      a: [3],
      "": [0, 2],
    });
  });

  test("goes to the fallback", () => {
    const { router } = createRoutingFixture({ ...options, application: { fallback_route: "rest" } });
    expect(getAlertIndexesByDestination(router, group)).toEqual({ pager: [0, 1], a: [3], rest: [0, 2] });
    expect(router.route(group).targets[0].via).toEqual(["application.fallback_route"]);
  });

  test("is an event that names a missing route, but not an event that nothing matches", () => {
    const { router } = createRoutingFixture({ ...options, application: { fallback_route: "rest" } });
    const message = createMessage({ tags: "channel=a" });
    expect(getAlertIndexesByDestination(router, message)).toEqual({});
    expect(getAlertIndexesByDestination(router, message, "a")).toEqual({ a: [0] });
    expect(getAlertIndexesByDestination(router, message, "x")).toEqual({ rest: [0] });
  });
});

describe("rules", () => {
  const getMatchingIndexes = (rule, notification) => {
    const { router } = createRoutingFixture({
      destinations: ["d"],
      sources: SOURCES,
      rules: { r: { ...rule, to: "d" } },
    });
    return getAlertIndexesByDestination(router, notification).d ?? [];
  };
  const group = createGroup(
    [
      { env: "prod", severity: "Critical" },
      { env: "preprod", status: "resolved" },
      { env: "Prod", team: "db" },
      { note: "a\nb", code: "500" },
    ],
    { receiver: "monitoring/config/team\\.a" },
  );

  test.each([
    [{}, [0, 1, 2, 3]],
    [{ sources: [], types: [], where: { env: [] }, unless: {} }, [0, 1, 2, 3]],
    [{ where: { env: "prod" } }, [0]],
    [{ where: { env: ["preprod", { regex: "P.*" }] } }, [1, 2]],
    [{ where: { env: { regex: "prod" } } }, [0]],
    [{ where: { env: { regex: "(?i)prod" } } }, [0, 2]],
    [{ where: { env: { regex: "pro|d" } } }, []],
    [{ where: { note: { regex: "a.b" } } }, [3]],
    [{ where: { env: "" } }, [3]],
    [{ where: { team: { regex: "db|" } } }, [0, 1, 2, 3]],
    [{ where: { constructor: { regex: ".+" } } }, []],
    [{ where: { code: 500 } }, [3]],
    [{ where: { Env: "prod" } }, []],
    [{ where: { severity: "CRITICAL" } }, [0]],
    [{ where: { env: { regex: ".+" }, status: "firing" } }, [0, 2]],
    [{ where: { receiver: "team.a" } }, [0, 1, 2, 3]],
    [{ unless: { receiver: "monitoring/config/team.a" } }, []],
    [{ unless: { team: "db", status: "resolved" } }, [0, 3]],
    [{ sources: "dispatch", types: "alert" }, [0, 1, 2, 3]],
    [{ sources: "ci" }, []],
    [{ types: "message" }, []],
  ])("%j matches the alerts %j", (rule, expectedIndexes) => {
    expect(getMatchingIndexes(rule, group)).toEqual(expectedIndexes);
  });

  test.each([
    [{ where: { system: "ARGO", env: "prod", rollback: true } }, true],
    [{ where: { tags: "rollback" } }, true],
    [{ where: { tags: "roll" } }, false],
    [{ where: { tags: { regex: ".*prod, roll.*" } } }, true],
    [{ where: { status: "failed" } }, true],
    [{ unless: { tags: "ENV=prod" } }, false],
  ])("%j matches a message: %j", (rule, isMatch) => {
    expect(
      getMatchingIndexes(rule, createMessage({ system: "Argo", tags: "env=prod, rollback,status=failed" })),
    ).toHaveLength(+isMatch);
  });

  test.each([
    [{ where: { System: "argo" } }, true],
    [{ unless: { SYSTEM: { regex: "ar.*" } } }, false],
    [{ where: { env: "prod", canary: true } }, true],
    [{ where: { ENV: "prod" } }, true],
    [{ where: { team: "db" } }, true],
    [{ where: { team: "web" } }, true],
    [{ unless: { team: "db" } }, false],
    [{ where: { system: "flux" } }, false],
  ])(
    "%j matches a message with uppercase names and a repeated tag, in a dry run too: %j",
    (rule, isMatch) => {
      const fields = { System: "argo", Tags: "Env=prod,Canary,team=db,team=web,system=flux" };
      expect(getMatchingIndexes(rule, createMessage(fields))).toHaveLength(+isMatch);
      expect(
        getMatchingIndexes(rule, createSampleNotification("ci", MESSAGE_NOTIFICATION_SCHEMA, fields)),
      ).toHaveLength(+isMatch);
    },
  );

  test.each([
    ["pull_request.opened", true],
    ["pull_request", true],
    ["pull_request.*", true],
    ["pull", false],
    ["pull_request.merged", false],
  ])("the type %s matches an opened pull request: %j", (types, isMatch) => {
    expect(
      getMatchingIndexes({ types }, createSampleNotification("github", githubSourceType.schemas[0], {})),
    ).toHaveLength(+isMatch);
  });

  test("a destination gets one delivery, with all its alerts in the original order", () => {
    const { router } = createRoutingFixture({
      routes: ["a", "b"],
      rules: { late: { where: { n: "2" }, to: "a" }, early: { where: { n: ["0", "1"] }, to: ["a", "a"] } },
    });
    const mixed = createGroup(["b", "a", "b", "b"].map((channel, n) => ({ channel, n })));
    expect(getAlertIndexesByDestination(router, mixed)).toEqual({ a: [0, 1, 2], b: [0, 2, 3] });
    expect(router.route(mixed).targets[1].via).toEqual(["rules.early", "routes.a", "rules.late"]);
  });
});
