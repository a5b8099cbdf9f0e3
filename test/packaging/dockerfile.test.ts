import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTempDirectory } from "../config/fixtures.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { requireProgram } from "../support/programs.ts";
import { IS_ROOT, replayDockerfile, runCommand } from "./dockerfile-replay.ts";
import { createNpmEnvironment, PROJECT_DIRECTORY } from "./npm-environment.ts";

test("the Dockerfile's steps produce a service that runs unprivileged, writes only its volume and handles SIGTERM", {
  timeout: 600_000,
}, async (context) => {
  const setpriv = IS_ROOT && requireProgram(context, "setpriv");
  const directory = createTempDirectory();
  chmodSync(directory, 0o755);
  const { root, workdir, env, metadata } = await replayDockerfile(
    PROJECT_DIRECTORY,
    directory,
    createNpmEnvironment(),
  );
  expect(existsSync(join(root, "opt/alertyg/node_modules/typescript"))).toBe(false);

  const volume = join(root, metadata.VOLUME);
  await runCommand("chmod", ["-R", "a-w", root]);
  onTestFinished(() => runCommand("chmod", ["-R", "u+w", root]));
  chmodSync(volume, 0o755);
  const [user, group] = metadata.USER.split(":").map(Number);
  expect(user).toBeGreaterThan(0);
  const entrypoint = JSON.parse(metadata.ENTRYPOINT).map((word) => word.replace(/^\//, `${root}/`));
  const asUser = setpriv ? [setpriv, `--reuid=${user}`, `--regid=${group}`, "--clear-groups"] : [];
  const container = new ChildProcessHandle([...asUser, ...entrypoint, "-addr", "127.0.0.1:0"], {
    cwd: join(root, workdir),
    env,
  });
  onTestFinished(() => container.sendSignal("SIGKILL"));

  const addr = await container.waitUntil(
    "the address",
    () => /listening addr=(\S+)/.exec(container.stdout)?.[1],
  );
  const response = await fetch(`http://${addr}/dispatch`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: readFileSync(join(PROJECT_DIRECTORY, "examples/firing.json")),
  });
  expect(response.status).toBe(202);
  await container.waitUntil("the card", () => /cardsV2.*DiskAlmostFull/.test(container.stdout));
  expect(existsSync(join(volume, "data"))).toBe(true);
  for (const file of ["main.js", "styles/base.css", "styles/icon.svg"]) {
    expect((await fetch(`http://${addr}/console/${file}`)).status, file).toBe(200);
  }
  // `docker exec` finds the command on the PATH.
  expect((await runCommand("alertyg", ["-version"], { env })).stdout).toMatch(/\d+\.\d+\.\d+/);
  expect(await container.sendSignal("SIGTERM")).toEqual({ code: 0, signal: null });
});
