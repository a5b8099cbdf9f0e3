/** Writing an entry that has already expired deletes its key. */
export interface TtlEntry {
  readonly key: string;
  readonly value: string;
  readonly expiresAt: number;
}

/** A map of strings with an expiry for each entry. */
export interface TtlStore {
  /** Returns a value for each key, or `undefined` if the key is missing or has expired. */
  getTtlValues(keys: readonly string[]): Promise<(string | undefined)[]>;
  commit(batch: { readonly ttlEntries: readonly TtlEntry[] }): Promise<unknown>;
}
