import type { FunctionOptions, GoFunction, GoType, RawArguments } from "../values/go-type.ts";

export function defineFunction<const Params extends readonly GoType[], Result>(
  params: Params,
  result: GoType<Result>,
  call: (...args: RawArguments<Params>) => NoInfer<Result>,
  options: FunctionOptions = {},
): GoFunction {
  return { params, result, call: call as GoFunction["call"], ...options };
}

/** Defines a function whose fixed `params` are followed by any number of `rest` arguments. */
export function defineVariadicFunction<const Params extends readonly GoType[], Rest, Result>(
  params: Params,
  rest: GoType<Rest>,
  result: GoType<Result>,
  call: (...args: [...RawArguments<Params>, ...Rest[]]) => NoInfer<Result>,
  options: FunctionOptions = {},
): GoFunction {
  return { params: [...params, rest], result, call: call as GoFunction["call"], variadic: true, ...options };
}

/** Defines a function that also receives the raw root data of the rendering. */
export function defineRootFunction<Root, const Params extends readonly GoType[], Result>(
  params: Params,
  result: GoType<Result>,
  call: (root: Root, ...args: RawArguments<Params>) => NoInfer<Result>,
): GoFunction {
  return { params, result, call: call as GoFunction["call"], takesRoot: true };
}
