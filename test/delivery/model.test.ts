import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createFiringAlert, createPayload, createResolvedAlert } from "../support/payloads.ts";
import { Simulation } from "./simulation.ts";

const ROUTES = ["one", "two", "three"];
const GROUP_COUNT = 4;
const ALERTS_PER_GROUP = 3;
const SEVERITIES = ["critical", "warning", "info"];

const createIndexArbitrary = (count: number) => fc.integer({ min: 0, max: count - 1 });
const fault = fc.constantFrom(
  undefined,
  undefined,
  503,
  400,
  403,
  "hang",
  "reset",
  "lost",
  "cards",
  "flaky",
  { status: 429, retryAfter: 7 },
);
const step = fc.oneof(
  {
    weight: 10,
    arbitrary: fc.record({
      type: fc.constant("change"),
      group: createIndexArbitrary(GROUP_COUNT),
      alert: createIndexArbitrary(ALERTS_PER_GROUP),
      keepsStart: fc.boolean(),
      // The same alert reaches one destination through either or both of two receivers.
      receivers: fc.constantFrom(["a"], ["a"], ["a", "b"], ["b"]),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({ type: fc.constant("repeat"), group: createIndexArbitrary(GROUP_COUNT) }),
  },
  {
    weight: 1,
    arbitrary: fc.record({
      type: fc.constant("storm"),
      route: createIndexArbitrary(3),
      size: fc.constantFrom(4, 12, 60),
    }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("resolveStorm") }) },
  {
    weight: 6,
    arbitrary: fc.record({ type: fc.constant("wait"), ms: fc.constantFrom(5, 30, 600, 1100, 4000, 45_000) }),
  },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("fault"), route: createIndexArbitrary(3), fault }) },
  {
    weight: 2,
    arbitrary: fc.record({ type: fc.constant("restart"), mode: fc.constantFrom("crash", "stop") }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("replay"), deadLetterIndex: fc.nat() }) },
);
const settings = fc.record({
  queue_size: fc.constantFrom(3, 10_000),
  digest: fc.constantFrom(true, true, false),
  thread: fc.constantFrom("resolved", "group", "alert", "off"),
  retry_for: fc.constantFrom("20s", "24h"),
});

/** Acts as Alertmanager, and tracks the final state that each destination must be sent. */
class ReferenceModel {
  /** The last state that was stored for each destination and alert. */
  readonly expectedStatuses = new Map<string, string>();
  readonly #faults = new Map();
  readonly #alerts = Array.from({ length: GROUP_COUNT }, () => new Map());
  #storm = [];
  #count = 0;
  readonly simulation: Simulation;

  constructor(simulation: Simulation) {
    this.simulation = simulation;
    simulation.injectFault = ({ route, body }) => {
      const kind = this.#faults.get(route);
      if (kind === "cards") return body.includes("cardsV2") ? 400 : undefined;
      if (kind === "flaky") return simulation.requests.length % 3 === 0 ? undefined : 500;
      return kind;
    };
  }

  async runStep(step) {
    const { simulation } = this;
    if (step.type === "change") await this.#changeAlert(step);
    if (step.type === "repeat") await this.#notifyGroup(step.group, ["a"]);
    if (step.type === "wait") await simulation.advanceTime(step.ms);
    if (step.type === "fault") this.#faults.set(ROUTES[step.route], step.fault);
    if (step.type === "restart") await simulation.restart(step.mode);
    if (step.type === "storm") {
      const alerts = Array.from({ length: step.size }, () => this.#createAlert("Storm", ROUTES[step.route]));
      this.#storm.push(...alerts);
      await this.#postPayloads(
        alerts.map((alert) => createPayload(alert, { groupBy: ["instance", "channel"] })),
      );
    }
    if (step.type === "resolveStorm") {
      await this.#postPayloads(
        this.#storm.map((alert) =>
          createPayload(createResolvedAlert(alert), { groupBy: ["instance", "channel"] }),
        ),
      );
      this.#storm = [];
    }
    if (step.type === "replay") {
      const deadLetters = await simulation.searchDeliveries({ states: ["dead"] });
      if (deadLetters.length > 0)
        await simulation.replay({ ids: [deadLetters[step.deadLetterIndex % deadLetters.length].id] });
    }
  }

  /** Clears all faults, and replays the newest dead letters first, which is the worst-case order. */
  async recoverAndDrain() {
    const { simulation } = this;
    this.#faults.clear();
    await simulation.drain();
    const deadLetters = await simulation.searchDeliveries({ states: ["dead"] });
    for (const { id } of deadLetters.slice(0, 4)) {
      await simulation.replay({ ids: [id] });
      await simulation.drain();
    }
    await simulation.replay();
    await simulation.drain();
  }

  #createAlert(name: string, channel: string) {
    const number = ++this.#count;
    const labels = { channel, instance: `host${1000 + number}`, severity: SEVERITIES[number % 3] };
    return createFiringAlert(name, labels, { startsAt: new Date(Date.now() - 60_000).toISOString() });
  }

  async #changeAlert({ group: index, alert: alertIndex, keepsStart, receivers }) {
    const alerts = this.#alerts[index];
    const previous = alerts.get(alertIndex);
    const startsAt =
      keepsStart && previous ? previous.startsAt : new Date(Date.now() + ++this.#count).toISOString();
    if (!previous) alerts.set(alertIndex, this.#createAlert(`Group${index}`, [...ROUTES, "all"][index]));
    else if (previous.status === "firing") alerts.set(alertIndex, createResolvedAlert(previous));
    else alerts.set(alertIndex, { ...previous, status: "firing", startsAt, endsAt: "0001-01-01T00:00:00Z" });
    await this.#notifyGroup(index, receivers);
  }

  async #notifyGroup(index: number, receivers: string[]) {
    const alerts = [...this.#alerts[index].values()];
    if (alerts.length > 0)
      await this.#postPayloads(receivers.map((receiver) => createPayload(alerts, { receiver })));
  }

  async #postPayloads(payloads) {
    const results = await this.simulation.postAll(payloads);
    for (const [index, { deliveries }] of results.entries()) {
      for (const { destination } of deliveries.filter(({ state }) => state !== "duplicate")) {
        for (const { labels, status } of payloads[index].alerts)
          this.expectedStatuses.set(`${destination} ${labels.instance}`, status);
      }
    }
  }
}

test("delivers every accepted alert, ends in its latest state, and respects the rate limit", {
  timeout: 3_600_000,
}, async () => {
  const property = fc.property(
    settings,
    fc.array(step, { minLength: 1, maxLength: 60, size: "max" }),
    async (defaults, steps) => {
      const routes = { one: { space: "S" }, two: { space: "S" }, three: {}, all: { to: ROUTES } };
      const simulation = await Simulation.start({ defaults, routes });
      try {
        const model = new ReferenceModel(simulation);
        for (const step of steps) await model.runStep(step);
        await model.recoverAndDrain();

        const lastStatuses = [...model.expectedStatuses.keys()].map((key) => {
          const [route, instance] = key.split(" ");
          return [key, simulation.getStatuses(instance, route).at(-1)];
        });
        expect(Object.fromEntries(lastStatuses)).toEqual(Object.fromEntries(model.expectedStatuses));
        expect(simulation.violations).toEqual([]);
        expect(simulation.errors.filter((error) => !error.startsWith("dead letter"))).toEqual([]);
        expect(await simulation.bridge.store.getQueueStats()).toEqual(new Map());
      } finally {
        await simulation.close();
      }
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.MODEL_SEED ?? 7313),
    numRuns: Number(process.env.MODEL_RUNS ?? 60),
  });
});
