import { chmodSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AdminClient } from "../../support/admin-client.ts";
import { createInProcessFixture, startInProcessFixture } from "../../support/in-process.ts";
import { createFiringAlert, createPayload } from "../../support/payloads.ts";

test("a generated token is readable only by its owner, survives a restart, and is replaced if its file is deleted", async () => {
  const { alertyg } = await startInProcessFixture();
  const file = join(alertyg.dataDir, "admin-token");
  const { token } = new AdminClient(alertyg);
  const oldClient = new AdminClient(alertyg, token);
  expect(token).toMatch(/^[\da-f]{48}$/);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await alertyg.waitForLog(new RegExp(RegExp.escape(file)));

  chmodSync(file, 0o660);
  await alertyg.stop();
  await alertyg.start();
  expect(statSync(file).mode & 0o777).toBe(0o600);
  rmSync(file);
  expect((await oldClient.reload()).status).toBe(200);
  expect((await oldClient.request("status")).status).toBe(401);
  expect((await new AdminClient(alertyg).request("status")).status).toBe(200);
  expect(alertyg.output).not.toContain(token);
});

test("with admin_token, no file is created", async () => {
  const { alertyg } = await startInProcessFixture({ application: { admin_token: "configured-123" } });
  expect((await new AdminClient(alertyg, "configured-123").request("status")).status).toBe(200);
  expect(existsSync(join(alertyg.dataDir, "admin-token"))).toBe(false);
});

test("if no token can be stored, alerts are delivered, the API returns 401 and the log explains the fix", async () => {
  const { alertyg, chat } = await createInProcessFixture();
  mkdirSync(join(alertyg.dataDir, "admin-token"), { recursive: true });
  await alertyg.start();
  await alertyg.waitForLog(/cannot store an admin token.*set admin_token/);
  for (const token of ["", "undefined"])
    expect((await new AdminClient(alertyg, token).request("status")).status).toBe(401);
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Regardless")));
  await chat.waitForMessage("Regardless");
});
