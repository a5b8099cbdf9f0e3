import type { ConfiguredSource, Consumer, ConsumerContext } from "./source-type.ts";

/** Runs the consumers of the current configuration. */
export class ConsumerManager {
  readonly #context: ConsumerContext;
  #running: Consumer[] = [];
  #pendingChange: Promise<void> = Promise.resolve();

  constructor(context: ConsumerContext) {
    this.#context = context;
  }

  /** Stops the running consumers, and then starts those of `sources`. Concurrent calls run in order. */
  replaceConsumers(sources: Iterable<ConfiguredSource>): Promise<void> {
    const consumers = [...sources].flatMap(({ consumer }) => consumer ?? []);
    this.#pendingChange = this.#pendingChange.then(async () => {
      await Promise.all(this.#running.map((consumer) => consumer.stop()));
      this.#running = consumers;
      for (const consumer of consumers) consumer.start(this.#context);
    });
    return this.#pendingChange;
  }
}
