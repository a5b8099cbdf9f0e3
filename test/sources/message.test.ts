import { expect, onTestFinished, test, vi } from "vitest";
import { parseMessage } from "../../src/sources/message/parser.ts";
import { messageSourceType } from "../../src/sources/message/source.ts";

const parseAttributes = (json) => parseMessage(json, "ci").alerts[0].labels;

test("maps every field to the event", () => {
  const fields = {
    title: "Deploy failed",
    message: "Two pods\nare down",
    severity: "error",
    author: "bot",
    system: "argo",
    tags: "env=prod, rollback",
    assigneename: "On call",
    assigneeaddress: "on-call@example.com",
    artifacts: "shop:1.2",
    url: "https://ci.example.com/7",
  };
  const { event, alerts, groupKey, groupLabels } = parseMessage(
    { ...fields, timestamp: "2026-03-01T14:05:09Z" },
    "ci",
  );
  expect([groupKey, groupLabels]).toEqual(["", {}]);
  expect(event).toEqual({
    type: "message",
    title: fields.title,
    text: fields.message,
    url: fields.url,
    author: "bot",
    facts: {
      System: "argo",
      Assignee: "On call (on-call@example.com)",
      Artifacts: "shop:1.2",
      Tags: "env=prod, rollback",
    },
  });
  expect(alerts[0].labels).toEqual({ ...fields, env: "prod", rollback: "true" });
  expect(alerts).toMatchObject([
    {
      status: "firing",
      annotations: { summary: fields.title, description: fields.message },
      startsAt: "2026-03-01T14:05:09Z",
      generatorURL: fields.url,
    },
  ]);
});

test("parses the body of homerun's library, with capitalized keys and empty strings for unset fields", () => {
  const unset = "Severity Author Timestamp System Tags AssigneeAddress AssigneeName Artifacts Url".split(" ");
  const body = { Title: "t", Message: "m", ...Object.fromEntries(unset.map((key) => [key, ""])) };
  expect(parseAttributes(body)).toEqual({ title: "t", message: "m", severity: "info" });
});

test.each([undefined, "", "last Tuesday", 1772373909])(
  "uses the current time for the timestamp %j",
  (timestamp) => {
    const now = "2026-05-04T03:02:01.000Z";
    vi.setSystemTime(now);
    onTestFinished(() => void vi.useRealTimers());
    expect(parseMessage({ timestamp }, "ci").alerts[0].startsAt).toBe(now);
  },
);

test("a field takes precedence over a tag, and a tag over the default", () => {
  expect(parseAttributes({ system: "argo", tags: "system=x,severity=warning,query=a=b,,=y" })).toEqual({
    system: "argo",
    severity: "warning",
    query: "a=b",
    tags: "system=x,severity=warning,query=a=b,,=y",
  });
});

test("accepts a list of tags with any names", () => {
  const attributes = parseAttributes({ tags: ["__proto__=x", "constructor"] });
  expect(Object.entries(attributes)).toEqual(
    expect.arrayContaining([
      ["__proto__", "x"],
      ["constructor", "true"],
    ]),
  );
});

test("two identical messages are two alerts, unless the sender gives them one id", () => {
  const getAlertId = (senderId?) => parseMessage({ title: "t" }, "ci", senderId).alerts[0].id;
  expect(getAlertId()).not.toBe(getAlertId());
  expect(getAlertId("7")).toBe(getAlertId("7"));
});

test("generates a title for a stream message without one", () => {
  expect(parseMessage({ message: "m", system: "argo" }, "stream").event.title).toBe("Message from argo");
});

test.each([
  [{ message: "m" }, "title: missing"],
  [{ title: "t", text: "m" }, "message: missing"],
  [{ title: " ", message: "m" }, "title: missing"],
  [{ title: "t", message: { a: 1 } }, "message: expected a string"],
  [{ title: "t", message: "m", tags: ",".repeat(1000) }, "tags: more than 1000 tags"],
  [{ title: "t", message: "m", tags: { env: "prod" } }, "tags: expected a string or a list of strings"],
  [[], "expected a JSON object"],
])("rejects an invalid request body (%#)", (json, cause) => {
  expect(() => messageSourceType.parseSavedPayload(json, "ci")).toThrow(cause);
});
