// Node.js flags that change only the clock of the process under test.

const createPreloadFlags = (code: string) => [`--import=data:text/javascript,${encodeURIComponent(code)}`];

/** Moves `Date.now` ahead by `minutes`. */
export function createClockOffsetFlags(minutes: number): string[] {
  return createPreloadFlags(`const now = Date.now; Date.now = () => now() + ${minutes * 60_000};`);
}

/** Divides the period of every `setInterval` by `factor`. */
export function createTimerScaleFlags(factor: number): string[] {
  return createPreloadFlags(
    `const original = setInterval; globalThis.setInterval = (callback, ms) => original(callback, ms / ${factor});`,
  );
}
