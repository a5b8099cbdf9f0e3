import type { DatabaseSync, SQLInputValue } from "node:sqlite";

/** A prepared `SELECT` whose rows are arrays of the type `Row`. */
export interface PreparedQuery<Row> {
  get(...parameters: SQLInputValue[]): Row | undefined;
  all(...parameters: SQLInputValue[]): Row[];
  iterate(...parameters: SQLInputValue[]): Iterable<Row>;
}

export function prepareQuery<Row extends unknown[]>(database: DatabaseSync, sql: string): PreparedQuery<Row> {
  return database.prepare(sql, { returnArrays: true }) as unknown as PreparedQuery<Row>;
}

/** Runs a query that always returns one row with one number. */
export function queryNumber(database: DatabaseSync, sql: string): number {
  return (prepareQuery<[number]>(database, sql).get() as [number])[0];
}
