import { resolve } from "node:path";
import { ConfigError, formatKey, type KeyPath } from "../common/diagnostics.ts";
import { Redactor } from "../common/redactor.ts";
import type { TemplateFunctions } from "../render/templates/template-settings.ts";
import { readTextFile } from "./text-file.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A value that overrides a key of `[application]`. */
export interface Override {
  /** The name of the flag or the environment variable. */
  readonly origin: string;
  readonly value: string;
}

/** The inputs of a configuration other than its own keys. */
export interface LoadOptions {
  /** The file name for error messages. */
  readonly file?: string;
  /** The base directory of template files and secret files. Default: the working directory. */
  readonly baseDir?: string;
  /** Default: `process.env`. */
  readonly env?: Environment;
  /** If true, only the variables that an `_env` key names are read. */
  readonly isEnvOnlyByName?: boolean;
  readonly overrides?: Readonly<Record<string, Override>>;
  /** Custom template functions, in addition to the built-in ones. */
  readonly functions?: TemplateFunctions;
}

/** The valid keys under each section header. */
type KeysBySection = Readonly<Record<string, readonly string[]>>;

/** The state of one validation pass. Each section adds its errors and continues, so that all are reported. */
export class ParseContext {
  readonly file: string | undefined;
  readonly baseDir: string;
  /** The environment for `_env` keys. */
  readonly namedEnv: Environment;
  /** The environment for variables that no key names, such as `HTTPS_PROXY`. */
  readonly env: Environment;
  readonly overrides: Readonly<Record<string, Override>>;
  readonly redactor = new Redactor();
  readonly #keysBySection: KeysBySection;
  readonly #errors: string[] = [];
  readonly #fileCache = new Map<string, string>();

  constructor(options: LoadOptions = {}, keysBySection: KeysBySection = {}) {
    this.#keysBySection = keysBySection;
    this.file = options.file;
    this.baseDir = options.baseDir ?? ".";
    this.namedEnv = options.env ?? process.env;
    this.env = options.isEnvOnlyByName ? {} : this.namedEnv;
    this.overrides = options.overrides ?? {};
  }

  get errorCount(): number {
    return this.#errors.length;
  }

  /** Returns the header of the section in which `key` is valid. */
  findSection(key: string): string | undefined {
    return Object.entries(this.#keysBySection).find(([, keys]) => keys.includes(key))?.[0];
  }

  readFile(path: string): string {
    return this.#fileCache.getOrInsertComputed(path, () => readTextFile(resolve(this.baseDir, path)));
  }

  addError(path: KeyPath, message: string): void {
    const override = path[0] === "application" ? this.overrides[String(path[1])] : undefined;
    this.addErrorLine(override?.origin ?? this.file, formatKey(path), message);
  }

  /** Adds an error that has no key path, such as one in an environment variable or a template file. */
  addErrorLine(...parts: readonly (string | undefined)[]): void {
    this.#errors.push(parts.filter(Boolean).join(": "));
  }

  throwIfErrors(): void {
    if (this.errorCount > 0) throw new ConfigError([...new Set(this.#errors)].map(this.redactor.redact));
  }
}
