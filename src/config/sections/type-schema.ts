import { z } from "zod";
import { Secret } from "../../common/secret.ts";
import type { SecretSetting } from "../../common/settings.ts";
import type { DestinationType } from "../../destinations/destination-type.ts";
import { validateNotWebUiUrl } from "../../destinations/registry.ts";

export function createSecretSchema({ isRequired, validate }: SecretSetting): z.ZodType {
  const schema = z.string().transform((text, context) => {
    const message = validate?.(text) ?? validateNotWebUiUrl(text);
    if (message !== undefined) context.issues.push({ code: "custom", message, input: undefined });
    return new Secret(text);
  });
  return isRequired ? schema : schema.optional();
}

/** Returns the schema of the keys that a destination type or a source type declares. */
export function createTypeSchema({ shape, secrets }: Pick<DestinationType, "shape" | "secrets">) {
  const entries = Object.entries(secrets).map(([key, setting]) => [key, createSecretSchema(setting)]);
  return { shape: { ...Object.fromEntries(entries), ...shape }, secrets: Object.keys(secrets) };
}
