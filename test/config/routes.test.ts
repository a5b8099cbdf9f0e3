import { expect, test } from "vitest";
import { ParseContext } from "../../src/config/parse-context.ts";
import { readTemplates } from "../../src/config/sections/templates.ts";
import { createTempDirectory, getConfigProblems, loadToml, STDOUT_ROUTE_TOML } from "./fixtures.ts";

const CHAT = 'webhook_url = "https://chat.googleapis.com/v1/spaces/A/messages?key=k&token=t"';

test("a route has its own destination, other destinations, or both", () => {
  const { routes, destinations } = loadToml(`
    [routes.own]
    ${CHAT}
    [routes.others]
    to = ["own", "archive", "own"]
    [routes.both]
    ${CHAT}
    to = "archive"
    [routes.archive]
    to = ["archive"]
    [destinations.archive]
    webhook_url = "stdout:"
  `);
  expect(Object.fromEntries(routes)).toEqual({
    own: ["own"],
    others: ["own", "archive"],
    both: ["both", "archive"],
    archive: ["archive"],
  });
  expect([...destinations.keys()].sort()).toEqual(["archive", "both", "own"]);
});

test.each([
  ["[routes.a]", "routes.a.webhook_url: is missing; set it, or webhook_url_env or webhook_url_file"],
  ["[routes.a]\nto = []", "routes.a.to: expected at least one destination"],
  [
    '[routes.a]\nto = ["devops"]\nthread = "off"',
    "routes.a.thread: this route has no destination of its own",
  ],
  ['[routes.a]\ntype = "google-chat"', 'did you mean "google_chat"?'],
  ['[routes.a]\nwebhook_url = "chat.googleapis.com/x"', "routes.a.webhook_url: expected a URL"],
  [`[routes.a]\n${CHAT}\nmention.critical = ["@ann"]`, "routes.a.mention.critical[0]: expected"],
  [`[routes.a]\n${CHAT}\ndata = 1`, "routes.a.data: expected a table"],
  [`[routes.a]\n${CHAT}\nmessage = "x"`, "routes.a.message: unknown key; it belongs under [templates]"],
  [
    `[routes.a]\n${CHAT}\n[routes.a.db]\n${CHAT}`,
    "routes.a.db: unknown key; a name with a dot goes in quotes",
  ],
  [`[templates]\nmessage = "cards/mine.tmpl"`, "templates.message: expected the template itself"],
  ['[routes.a]\nwebhook_url = "https://chat.google.com/room/AAAA?cls=7"', "open Apps & integrations"],
  ['[routes.a]\nwebhook_url = "https://discord.com/channels/1/2"', "the chat's web page, not a webhook"],
  ['[routes.a]\nwebhook_url = "https://acme.slack.com/archives/C01"', "an incoming webhook"],
  [`[routes]\n${CHAT}`, "routes.webhook_url: expected a table of settings"],
  [`[destinations.devops]\n${CHAT}`, "routes.devops: a destination under [destinations] has this name"],
])("%j has exactly one error", (toml, problem) => {
  expect(getConfigProblems(`${toml}\n${STDOUT_ROUTE_TOML}`)).toEqual([expect.stringContaining(problem)]);
});

test("a destination's settings override [defaults], which override the built-in defaults", () => {
  const { destinations } = loadToml(`
    [defaults]
    queue_size = 5
    timeout = "3s"
    retry_count = 2
    [routes.a]
    ${CHAT}
    timeout = "4s"
    retry_count = 0
    min_interval = "0s"
    mention = { critical = ["all"] }
    [routes.b]
    ${CHAT}
  `);
  expect(destinations.get("a")).toMatchObject({
    type: "google_chat",
    queueSize: 5,
    timeoutMs: 4000,
    retryCount: 0,
    minIntervalMs: 0,
    retryForMs: 86_400_000,
    mention: { critical: ["all"] },
  });
  expect(destinations.get("b")).toMatchObject({ timeoutMs: 3000, retryCount: 2, minIntervalMs: 1000 });
  expect(loadToml(STDOUT_ROUTE_TOML).destinations.get("devops").retryCount).toBe(Infinity);
});

test("a payload template disables digests, unless the destination itself enables them", () => {
  const payload = `templates.payload = '{"text": "x"}'`;
  const { destinations } = loadToml(
    `[defaults]\ndigest = true\n[routes.a]\n${CHAT}\n${payload}\n[routes.b]\n${CHAT}\n${payload}\ndigest = true\n${STDOUT_ROUTE_TOML}`,
  );
  expect([...destinations.values()].map(({ digest }) => digest)).toEqual([false, true, true]);
});

test("a destination's templates are merged over the shared templates, key by key", () => {
  const resolveTemplates = readTemplates(new ParseContext(), {
    header: "H",
    digest: "D",
    payload: "P",
    per: "alert",
  });
  expect(resolveTemplates(["routes", "a", "templates"], { message: "M", header: "" })).toEqual({
    message: { key: "routes.a.templates.message", text: "M" },
    digest: { key: "templates.digest", text: "D" },
    per: "alert",
  });
  expect(resolveTemplates(["routes", "b", "templates"], { per: "group" })).toMatchObject({
    payload: { text: "P" },
    per: "group",
  });
});

test("template files are resolved relative to the configuration, sorted and deduplicated", () => {
  const baseDir = createTempDirectory({
    "t/b.tmpl": "b\r\n",
    "t/a.tmpl": "\ufeffa",
    "t/c.txt": "c",
    "t/(d).txt": "d",
  });
  const files = ["t/*.tmpl", "t/a.tmpl", `${baseDir}/t/c.*`, "t/(d).txt"];
  const settings = readTemplates(new ParseContext({ baseDir }), { files })([], undefined);
  expect(settings.files.map(({ text }) => text)).toEqual(["a", "b\n", "c", "d"]);
});

test("1,000 routes load, and each secret is redacted", () => {
  const createToken = (index) => `Tk${index}x9f3Lq8Zr2Vb`;
  const routes = Array.from(
    { length: 1000 },
    (_, index) =>
      `[routes.r${index}]\nwebhook_url = "https://chat.googleapis.com/v1/spaces/S${index}/messages?token=${createToken(index)}"`,
  );
  const config = loadToml(routes.join("\n"));
  expect(config.destinations.size).toBe(1000);
  expect(config.redact(`${createToken(0)} ${createToken(999)}`)).toBe("[redacted] [redacted]");
});
