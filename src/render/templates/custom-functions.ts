import { isPromise } from "node:util/types";
import {
  ANY,
  defineVariadicFunction,
  type GoFunction,
  PARSED,
  toJson,
  toPlainString,
} from "../../template/engine.ts";
import type { TemplateFunctions } from "./template-settings.ts";

/** A custom function receives its arguments as JSON values. Its result is escaped like other data. */
export function adaptCustomFunctions(functions: TemplateFunctions): Record<string, GoFunction> {
  const adapted = Object.entries(functions).map(([name, call]) => [
    name,
    defineVariadicFunction([], ANY, PARSED, (...args) => {
      const result = call(...(args.map((arg) => JSON.parse(toPlainString(toJson(arg)))) as never[]));
      if (!isPromise(result)) return result ?? "";
      result.catch(() => {});
      throw new Error("the function returned a promise, but template functions must be synchronous");
    }),
  ]);
  return Object.fromEntries(adapted);
}
