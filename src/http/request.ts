import { Readable } from "node:stream";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type { GetHeader } from "../sources/source-type.ts";

/** The bindings are absent when a library user calls `fetch` without a Node.js server. */
export interface HonoEnv {
  Bindings: Partial<HttpBindings> | undefined;
}

/** Reads the headers that Node.js has parsed, which avoids building a `Headers` object for each request. */
export function createHeaderGetter(context: Context<HonoEnv>): GetHeader {
  const incoming = context.env?.incoming;
  return (name) => (incoming ? incoming.headers[name]?.toString() : context.req.header(name));
}

export function getBodyStream(context: Context<HonoEnv>): Readable {
  return context.env?.incoming ?? Readable.from(context.req.raw.body ?? []);
}
