import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { Alertyg } from "./alertyg.ts";
import { waitUntil } from "./wait-until.ts";

/** Calls the admin API of a server, and edits the files in its directory. */
export class AdminClient {
  readonly #alertyg: Alertyg;
  readonly #token: string | undefined;

  constructor(alertyg: Alertyg, token?: string) {
    this.#alertyg = alertyg;
    this.#token = token;
  }

  get token(): string {
    return this.#token ?? readFileSync(join(this.#alertyg.dataDir, "admin-token"), "utf8").trim();
  }

  /** Sends a POST if there is a `body`, and a GET otherwise. */
  async request(path: string, body?: unknown) {
    const { status, headers, text } = await this.#alertyg.request(`/api/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${this.token}` },
      body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
    });
    return { status, headers, json: JSON.parse(text) };
  }

  async requestJson(path: string, body?: unknown) {
    const { status, json } = await this.request(path, body);
    if (status !== 200) throw new Error(`${path} returned ${status}: ${JSON.stringify(json)}`);
    return json;
  }

  async searchHistory(query: Record<string, string>) {
    return (await this.requestJson(`history?${new URLSearchParams(query)}`)).entries;
  }

  /** Waits for a delivery that matches `query`, and returns the newest one. */
  waitForDelivery(query: Record<string, string>) {
    return waitUntil(JSON.stringify(query), async () => (await this.searchHistory(query))[0]);
  }

  writeFile(name: string, content: string | object): void {
    writeFileSync(
      join(this.#alertyg.directory, name),
      typeof content === "string" ? content : stringify(content),
    );
  }

  reload(config?: string | object) {
    if (config) this.writeFile("config.toml", config);
    return this.request("reload", {});
  }
}
