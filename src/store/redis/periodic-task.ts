/** Runs a task repeatedly, never concurrently. Each run resolves with the delay in ms before the next. */
export class PeriodicTask {
  readonly #task: () => Promise<number>;
  #timer: NodeJS.Timeout | undefined;
  /** `due` means that the next run has no delay. */
  #state: "idle" | "waiting" | "running" | "due" | "stopped" = "idle";

  constructor(task: () => Promise<number>) {
    this.#task = task;
  }

  start(): void {
    if (this.#state === "idle") void this.#runTask();
  }

  /** Skips the delay before the next run. Calls in the same event-loop iteration share one run. */
  runNow(): void {
    if (this.#state === "running") this.#state = "due";
    else if (this.#state === "waiting") this.#startTimer(0);
  }

  stop(): void {
    this.#state = "stopped";
    clearTimeout(this.#timer);
  }

  async #runTask(): Promise<void> {
    this.#state = "running";
    this.#scheduleNext(await this.#task());
  }

  #scheduleNext(delayMs: number): void {
    if (this.#state === "due") this.#startTimer(0);
    else if (this.#state === "running" && delayMs === 0) void this.#runTask();
    else if (this.#state === "running") this.#startTimer(delayMs);
  }

  #startTimer(delayMs: number): void {
    this.#state = delayMs === 0 ? "due" : "waiting";
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#runTask(), delayMs).unref();
  }
}
