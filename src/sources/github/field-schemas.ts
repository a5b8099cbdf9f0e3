// Almost any field of a GitHub payload can be null, such as the user of a deleted account.

import { z } from "zod";
import { optionalStringSchema } from "../payload.ts";

export const string = optionalStringSchema.transform((value) => value ?? "");
export const boolean = z.boolean("expected true or false").nullish().transform(Boolean);
export const number = z.number("expected a number").nullish();
export const login = optionalObject({ login: string }).transform((user) => user.login);

export function object<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.object(shape, "expected an object");
}

/** Parses a null or missing object as an empty object. */
export function optionalObject<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess((value) => value ?? {}, object(shape)).prefault({});
}
