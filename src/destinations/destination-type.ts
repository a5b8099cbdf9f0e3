import type { z } from "zod";
import type { Secret } from "../common/secret.ts";
import type {
  DeclaredSettings,
  InferSecrets,
  SecretSetting,
  SecretTable,
  SettingProblem,
  TypeSettings,
} from "../common/settings.ts";
import type { Destination } from "./destination.ts";

/** One value of a destination's `type`. */
export interface DestinationType<Settings = TypeSettings> {
  readonly name: string;
  /** Matches the lower-case hostname of a `webhook_url` that selects this type when `type` is not set. */
  readonly hostPattern?: RegExp;
  /** Matches the host and path of the service's web pages. `hint` says where to find the webhook URL. */
  readonly webUi?: { readonly pattern: RegExp; readonly hint: string };
  /** The type's own keys, except for secrets. */
  readonly shape: z.ZodRawShape;
  readonly secrets: Readonly<Record<string, SecretSetting>>;
  readonly tables?: Readonly<Record<string, SecretTable>>;
  /** Checks constraints between keys. Called only if each key is valid by itself. */
  readonly validateSettings?: (settings: Settings) => readonly SettingProblem[];
  /** Returns an error message if a value under `mention` is invalid. */
  readonly validateMention: (mention: string) => string | undefined;
  /** Must not open a connection. */
  readonly create: (settings: Settings) => Destination;
}

type InferSettings<Shape, Secrets extends Record<string, SecretSetting>, Table extends string> = {
  [Key in keyof Shape]: z.output<Shape[Key]>;
} & InferSecrets<Secrets> &
  Record<Table, Readonly<Record<string, Secret>>>;

/** Infers the `settings` of `create` and `validateSettings` from `shape`, `secrets` and `tables`. */
export function defineDestinationType<
  const Name extends string,
  Shape extends z.ZodRawShape,
  const Secrets extends Record<string, SecretSetting>,
  Table extends string = never,
>(
  type: DestinationType<NoInfer<InferSettings<Shape, Secrets, Table>>> & {
    readonly name: Name;
    readonly shape: Shape;
    readonly secrets: Secrets;
    readonly tables?: Readonly<Record<Table, SecretTable>>;
  },
): DestinationType & DeclaredSettings<Name, Shape, Secrets, Table> {
  return type as unknown as DestinationType;
}
