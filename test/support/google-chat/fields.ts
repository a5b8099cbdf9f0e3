import { readFileSync } from "node:fs";

const TYPES = new Map(
  readFileSync(new URL("fields.txt", import.meta.url), "utf8")
    .split(/\r?\n/)
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => {
      const [name, ...fields] = line.split(" ");
      return [name, new Map(fields.map((field) => field.split(":") as [string, string]))];
    }),
);

const IS_SCALAR: Record<string, (value: unknown) => boolean> = {
  // A lone surrogate, from splitting an emoji, is invalid in a protobuf string.
  string: (value) => typeof value === "string" && value.isWellFormed(),
  boolean: (value) => typeof value === "boolean",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
};

function hasType(type: string, value: unknown): boolean {
  if (type.endsWith("[]")) return Array.isArray(value);
  if (type.startsWith("(")) return (type.slice(1, -1).split("|") as unknown[]).includes(value);
  return IS_SCALAR[type]?.(value) ?? (typeof value === "object" && value !== null && !Array.isArray(value));
}

export interface FieldViolation {
  readonly field: string;
  readonly description: string;
}

/** Called for each object in a message, with the name of its type in fields.txt. */
export type Visitor = (type: string, value: Record<string, unknown>, path: string) => void;

/** Validates `message` against fields.txt, and returns the violations. */
export function walkMessage(message: unknown, visit: Visitor = () => {}): FieldViolation[] {
  const violations: FieldViolation[] = [];

  function walkValue(type: string, value: unknown, path: string): void {
    if (!hasType(type, value)) {
      const description = `Invalid value at '${path}' (${type}), ${JSON.stringify(value).slice(0, 80)}`;
      violations.push({ field: path, description });
    } else if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) walkValue(type.slice(0, -2), item, `${path}[${index}]`);
    } else if (typeof value === "object") {
      walkObject(type, value as object, path);
    }
  }

  function walkObject(type: string, value: object, path: string): void {
    const fields = TYPES.get(type);
    const known: Record<string, unknown> = {};
    for (const [key, child] of Object.entries(value)) {
      // Protobuf JSON also accepts snake case, and null for "not set".
      const name = key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
      if (!fields?.has(name)) {
        violations.push({
          field: path,
          description: `Unknown name "${key}" at '${path}': Cannot find field.`,
        });
      } else if (child !== null) {
        known[name] = child;
      }
    }
    visit(type, known, path);
    for (const [name, child] of Object.entries(known))
      walkValue(fields?.get(name) as string, child, `${path}.${name}`);
  }

  walkValue("Message", message, "message");
  return violations;
}
