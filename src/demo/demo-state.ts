/** Selects the HTTP status of the mock webhook: 200, 503 or 404. */
export type MockStatus = "up" | "down" | "deleted";

export type ScenarioName = "firing" | "resolution" | "storm";

export interface MockMessage {
  /** A sequence number that starts at 1. */
  readonly id: number;
  readonly receivedAt: number;
  /** The `id` of the first message in the thread. */
  readonly threadId: number;
  readonly body: unknown;
}

/** The response of `GET /feed`, which the demo page polls. */
export interface DemoState {
  /** The messages whose `id` is greater than the query parameter `after`. */
  readonly messages: readonly MockMessage[];
  readonly mockStatus: MockStatus;
  readonly lastScenario: ScenarioName | undefined;
  readonly acceptedCount: number;
  readonly waitingCount: number;
  readonly rateLimitedCount: number;
  readonly consoleUrl: string;
}
