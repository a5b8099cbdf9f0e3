/** One response of `/metrics`. */
export class MetricsSnapshot {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  /** Sums the series that have `labels`. Throws if there is none, since every series exists from start-up. */
  getValue(name: string, labels: Record<string, string> = {}): number {
    const expectedPairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
    const series = [...this.text.matchAll(new RegExp(`^${name}(?:\\{(.*)\\})? (\\S+)$`, "gm"))].filter(
      ([, labelText = ""]) => expectedPairs.every((pair) => `,${labelText}`.includes(`,${pair}`)),
    );
    if (series.length === 0) throw new Error(`No series matches ${name}{${expectedPairs}}`);
    return series.reduce((sum, [, , value]) => sum + Number(value), 0);
  }
}
