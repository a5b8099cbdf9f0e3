import { formatUnknownName } from "../common/diagnostics.ts";
import { UsageError } from "./errors.ts";

export interface Flag {
  /** The placeholder for the value in the help text. A flag without one is boolean. */
  readonly value?: string;
  readonly help: string;
  readonly isRepeatable?: true;
}

export type Flags = Readonly<Record<string, Flag>>;

export type FlagValues<F extends Flags> = {
  readonly [Name in keyof F]?: F[Name] extends { isRepeatable: true }
    ? string[]
    : F[Name] extends { value: string }
      ? string
      : boolean;
};

export interface Arguments<F extends Flags> {
  readonly flags: FlagValues<F>;
  readonly operands: readonly string[];
}

/** Parses Go's flag syntax, including long names after one dash, which `util.parseArgs` does not support. */
export function parseArguments<F extends Flags>(args: readonly string[], knownFlags: F): Arguments<F> {
  const flags: Record<string, string | string[] | boolean> = {};
  const operands: string[] = [];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") operands.push(...rest.splice(0));
    else if (!/^-./.test(arg)) operands.push(arg);
    else {
      const [, name = "", inlineValue] = /^--?([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
      const flag = Object.hasOwn(knownFlags, name) ? knownFlags[name] : undefined;
      if (flag === undefined) {
        const names = Object.keys(knownFlags).map((knownName) => `-${knownName}`);
        throw new UsageError(formatUnknownName("flag", `-${name}`, names));
      }
      if (flag.value === undefined) {
        flags[name] = parseBooleanFlag(name, inlineValue);
        continue;
      }
      const isNextAFlag = Object.hasOwn(knownFlags, /^--?([^=]*)/.exec(rest[0] ?? "")?.[1] ?? "");
      const value = inlineValue ?? (isNextAFlag ? undefined : rest.shift());
      if (value === undefined) throw new UsageError(`-${name} requires a value: -${name} ${flag.value}`);
      flags[name] = flag.isRepeatable ? [...((flags[name] as string[]) ?? []), value] : value;
    }
  }
  return { flags: flags as FlagValues<F>, operands };
}

function parseBooleanFlag(name: string, value = "true"): boolean {
  if (!/^(?:true|false)$/i.test(value)) throw new UsageError(`-${name}: expected true or false`);
  return value.toLowerCase() === "true";
}
