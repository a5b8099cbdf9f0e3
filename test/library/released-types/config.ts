// The config types as version 0.1.0 declared them. A program that compiled against them must still compile.

import type * as Current from "../../../dist/library/index.js";

type SendFunction = Current.SendFunction;
interface SourceFunctions {
  read(json: unknown, post: Current.Post): Current.NotificationInput | undefined;
  verify?(post: Current.Post): boolean;
}

type Duration = string;
type Names = string | readonly string[];
type Named<Value> = Readonly<Record<string, Value>>;
type Secrets<Name extends string> = { [Key in Name | `${Name}_env` | `${Name}_file`]?: string | undefined };
type BySeverity = { critical?: Names; warning?: Names; info?: Names };
type Match = string | number | boolean | { regex: string };

interface Application extends Secrets<"proxy_url" | "dispatch_token" | "admin_token" | "redis_url"> {
  addr?: string;
  log_level?: "debug" | "info" | "warn" | "error";
  logger?: "text" | "json";
  resolved_ttl_minutes?: number;
  timezone?: string;
  data_dir?: string;
  route_label?: string;
  fallback_route?: string;
  duplicate_window?: Duration;
  shutdown_timeout?: Duration;
  max_body_bytes?: number;
  max_in_flight?: number;
  history?: Duration;
  open_dispatch?: boolean;
  redis_prefix?: string;
  redis_startup_timeout?: Duration;
  redis_allow_data_loss?: boolean;
}

interface Defaults {
  queue_size?: number;
  timeout?: Duration;
  min_interval?: Duration;
  retry_backoff?: Duration;
  retry_max_backoff?: Duration;
  retry_for?: Duration;
  retry_count?: number;
  digest?: boolean;
  digest_after?: Duration;
  thread?: "resolved" | "group" | "alert" | "off";
}

interface Templates {
  header?: string;
  message?: string;
  digest?: string;
  payload?: string;
  files?: Names;
  per?: "group" | "alert";
  missing_key?: "zero" | "default" | "error";
}

interface Tls extends Secrets<"tls_ca" | "tls_cert" | "tls_key"> {
  tls_skip_verify?: boolean;
}

interface Chat extends Secrets<"webhook_url"> {
  type?: "google_chat" | "discord" | "slack" | "teams";
}

interface Webhook extends Secrets<"webhook_url">, Tls {
  type: "webhook";
  method?: "POST" | "PUT" | "PATCH";
  headers?: Named<string>;
}

interface Email extends Secrets<"password">, Tls {
  type: "email";
  host: string;
  port?: number;
  tls?: "starttls" | "implicit" | "none";
  username?: string;
  from: string;
  to?: Names;
  cc?: Names;
  bcc?: Names;
}

interface Homerun extends Secrets<"webhook_url" | "token"> {
  type: "homerun";
}

interface HomerunStream extends Secrets<"redis_url"> {
  type: "homerun_stream";
  stream: string;
}

interface CustomDestination extends Secrets<"secret"> {
  type?: undefined;
  send: SendFunction;
  max_length?: number;
}

interface AnyDestination extends Defaults {
  mention?: BySeverity;
  data?: Named<unknown>;
  templates?: Templates;
}

type DestinationConfig = AnyDestination &
  (Chat | Webhook | Email | Homerun | HomerunStream | CustomDestination);

type SourceConfig =
  | (Secrets<"secret"> & { type?: "github" | "message" })
  | (Secrets<"secret"> & { type?: "alertmanager"; signature_header?: string; timestamp_header?: string })
  | (Secrets<"redis_url"> & { type?: "homerun_stream"; streams: Names; group?: string })
  | (Secrets<"secret"> & { type?: undefined } & SourceFunctions);

interface Rule {
  sources?: Names;
  types?: Names;
  where?: Named<Match | readonly Match[]>;
  unless?: Named<Match | readonly Match[]>;
  to: Names;
}

interface BridgeConfig {
  application?: Application;
  defaults?: Defaults;
  routes?: Named<(DestinationConfig & { to?: Names }) | { to: Names }>;
  destinations?: Named<DestinationConfig>;
  sources?: Named<SourceConfig>;
  rules?: Named<Rule>;
  severities?: BySeverity;
  templates?: Templates;
}

export const acceptConfig = (config: BridgeConfig): Current.BridgeConfig => config;
export const acceptDestination = (config: DestinationConfig): Current.DestinationConfig => config;
export const acceptSource = (config: SourceConfig): Current.SourceConfig => config;
export const readTables = ({
  application = {},
  defaults = {},
  templates = {},
}: Current.BridgeConfig): BridgeConfig => ({ application, defaults, templates });
export function modifyConfig(config: Current.DestinationConfig): void {
  config.timeout = "1s";
  if (config.type === "email") config.host = "mail.example.com";
}
