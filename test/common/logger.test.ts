import { Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { createLogger } from "../../src/common/logger.ts";
import { Redactor } from "../../src/common/redactor.ts";

async function captureLog(writeRecords, { format = "text", secrets = [], hasColors = undefined } = {}) {
  let text = "";
  const output = new Writable({
    write(chunk, _, done) {
      text += chunk;
      done();
    },
  });
  const redactor = new Redactor();
  for (const secret of secrets) redactor.addSecret(secret);
  writeRecords(
    createLogger({
      level: "info",
      format,
      redact: redactor.redact,
      output: Object.assign(output, { hasColors }),
    }),
  );
  await setImmediate();
  return text;
}

test("a text record is one line with the time, level, message and fields", async () => {
  const text = await captureLog((log) => {
    log.debug("hidden");
    log.warn({ addr: "[::1]:7313", name: "two words", count: 3 }, "listening");
  });
  expect(text).toMatch(/^\[\d{4}-\S+Z\] WARN: listening addr=\[::1\]:7313 name="two words" count=3\n$/);
});

test("a JSON record is one object on one line", async () => {
  const text = await captureLog((log) => log.info({ count: 3 }, "sent"), { format: "json" });
  expect(JSON.parse(text)).toEqual({
    level: "info",
    time: expect.stringMatching(/Z$/),
    count: 3,
    msg: "sent",
  });
});

test("only a terminal gets color", async () => {
  expect(await captureLog((log) => log.info("x"))).not.toContain("\x1b");
  expect(await captureLog((log) => log.info("x"), { hasColors: () => true })).toContain("\x1b[");
});

test("no message, field or error can inject a line or a terminal control sequence", async () => {
  const injection = "a\nINFO: forged\r\x1b[2J\u009b\u2028\u202e";
  const text = await captureLog((log) =>
    log.error({ [injection]: injection, err: new Error(injection) }, injection),
  );
  expect(text).toMatch(/^[ -~]+\n$/);
});

test.each(["text", "json"])(
  "%s output contains no secret, wherever it occurs and however JSON escapes it",
  async (format) => {
    const secrets = ['Zq9"Lm\\Xw27Kd', "pin"];
    const text = await captureLog(
      (log) => {
        for (const secret of secrets) {
          log.error(
            { err: new Error(`a\n${secret}`), deep: [{ [secret]: `\t${secret}` }] },
            `said ${secret}`,
          );
        }
      },
      { format, secrets },
    );
    expect(text).not.toMatch(/Zq9|Xw27Kd|pin/);
    expect(text.match(/said \[redacted\]/g)).toHaveLength(2);
  },
);

test("a secret that equals part of the JSON record leaves the record valid", async () => {
  const text = await captureLog((log) => log.info({ count: 30 }, "30"), {
    format: "json",
    secrets: ["30", "info"],
  });
  expect(JSON.parse(text)).toMatchObject({ level: "info", count: 30, msg: "[redacted]" });
});

test("a blocked output uses bounded memory, and the number of dropped lines is logged", async () => {
  let text = "";
  const output = new Writable({
    write(chunk, _, done) {
      text = `${chunk}`;
      done();
    },
  });
  const log = createLogger({ level: "info", format: "json", redact: String, output });
  output.cork();
  for (let count = 0; count < 20; count++) {
    log.info("x".repeat(2 ** 20));
    await setImmediate();
  }
  expect(output.writableLength).toBeLessThan(17 * 2 ** 20);
  output.uncork();
  log.info("back");
  await setImmediate();
  await setImmediate();
  expect(JSON.parse(text)).toMatchObject({ level: "warn", dropped: 4 });
});
