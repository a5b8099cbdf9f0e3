import type { GoFunction } from "../values/go-type.ts";
import { ARITHMETIC_FUNCTIONS } from "./arithmetic.ts";
import { BUILTIN_FUNCTIONS } from "./builtins.ts";
import { COLLECTION_FUNCTIONS } from "./collections.ts";
import { CONDITIONAL_FUNCTIONS } from "./conditionals.ts";
import { ENCODING_FUNCTIONS } from "./encodings.ts";
import { REGEXP_FUNCTIONS } from "./regexp.ts";
import { STRING_FUNCTIONS } from "./strings.ts";
import { TIME_FUNCTIONS } from "./time.ts";

/** The functions of Go, Alertmanager, calert, notifykit and sprig. Names are case-sensitive. */
export const STANDARD_FUNCTIONS: Readonly<Record<string, GoFunction>> = {
  ...BUILTIN_FUNCTIONS,
  ...ENCODING_FUNCTIONS,
  ...STRING_FUNCTIONS,
  ...REGEXP_FUNCTIONS,
  ...CONDITIONAL_FUNCTIONS,
  ...COLLECTION_FUNCTIONS,
  ...ARITHMETIC_FUNCTIONS,
  ...TIME_FUNCTIONS,
};
