/** Must be settled with one result for each item, or with one error for all. */
export interface Batch<Item, Result> extends PromiseWithResolvers<readonly Result[]> {
  readonly items: Item[];
}

/** Group commit: collects the items of one event-loop iteration and executes them as one batch. */
export class Batcher<Item, Result> {
  readonly #execute: (batch: Batch<Item, Result>) => void;
  #batch: Batch<Item, Result> | undefined;

  constructor(execute: (batch: Batch<Item, Result>) => void) {
    this.#execute = execute;
  }

  add(item: Item): Promise<Result> {
    if (!this.#batch) {
      this.#batch = { items: [], ...Promise.withResolvers() };
      setImmediate(() => this.flush());
    }
    const index = this.#batch.items.push(item) - 1;
    return this.#batch.promise.then((results) => results[index] as Result);
  }

  /** Executes the pending batch before it returns. The promise resolves when that batch has settled. */
  flush(): Promise<unknown> {
    const batch = this.#batch;
    if (!batch) return Promise.resolve();
    this.#batch = undefined;
    this.#execute(batch);
    return batch.promise.catch(() => {});
  }
}
