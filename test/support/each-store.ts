import { randomUUID } from "node:crypto";
import { beforeEach, describe } from "vitest";
import { getSharedRedis } from "../store/fixtures.ts";
import { AdminClient } from "./admin-client.ts";
import { type FixtureOptions, startFixture } from "./fixture.ts";

type StartFixture = (
  options?: FixtureOptions,
) => Promise<Awaited<ReturnType<typeof startFixture>> & { operator: AdminClient }>;

/** Declares the tests once for each store. `start` starts a fixture on that store, with an admin client. */
export function describeForEachStore(name: string, declareTests: (start: StartFixture) => void): void {
  describe.each(["SQLite", "Redis"])(`${name}, on %s`, (store) => {
    let storeSettings = {};
    beforeEach(async (context) => {
      if (store === "Redis")
        storeSettings = { redis_url: (await getSharedRedis(context)).url, redis_prefix: `${randomUUID()}:` };
    });
    declareTests(async (options = {}) => {
      const fixture = await startFixture({
        ...options,
        application: { ...storeSettings, ...options.application },
      });
      return { ...fixture, operator: new AdminClient(fixture.alertyg) };
    });
  });
}
