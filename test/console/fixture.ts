import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { stringify } from "smol-toml";
import { onTestFinished } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { startApp } from "../../src/http/app.ts";
import { createFixture } from "../support/fixture.ts";

export const TOKEN = "open+sesame/=";
export const APPLICATION = { admin_token: TOKEN, shutdown_timeout: "0s" };

export const getButton = (page, name) => page.getByRole("button", { name, exact: true });
export const getLink = (page, name) => page.getByRole("link", { name, exact: true });
export const getFocusedText = (page) => page.evaluate(() => document.activeElement.textContent);

export function writeConfig(alertyg, config) {
  writeFileSync(join(alertyg.directory, "config.toml"), stringify(config));
}

/** Starts the service in this process. `tables` are added to the configuration. */
export async function startService({ tables = {}, ...options } = {}) {
  const { alertyg, chat, config } = await createFixture({ application: APPLICATION, ...options });
  writeConfig(alertyg, { ...config, ...tables });
  const flags = {
    config: join(alertyg.directory, "config.toml"),
    addr: "127.0.0.1:0",
    data_dir: alertyg.dataDir,
  };
  const load = () => loadConfig(flags, {});
  const app = await startApp(load(), { log: pino({}, { write() {} }), load });
  onTestFinished(() => app.stop());
  alertyg.url = `http://${app.addr}`;
  return { alertyg, app, chat, config };
}

/** Starts the service, signs in on `page`, and opens the view `path`. */
export async function startConsole(page, path = "", options = {}) {
  const service = await startService(options);
  const openView = (viewPath) => page.goto(`${service.alertyg.url}/console#/${viewPath}`);
  await page.goto(`${service.alertyg.url}/console#token=${TOKEN}`);
  await page.getByRole("navigation").waitFor();
  if (path) await openView(path);
  return { ...service, openView };
}

export async function reloadConfig(page, alertyg, config) {
  writeConfig(alertyg, config);
  await getButton(page, "Reload config").click();
}

/** Makes the console poll now, as it does when its tab becomes visible. */
export const triggerPoll = (page) =>
  page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
