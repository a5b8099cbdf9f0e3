// The package's public API. Its type declarations must not depend on a development-only package.

import "./load-global-fetch.ts";

export type { SendResult } from "../bridge/send-result.ts";
export { ConfigError } from "../common/diagnostics.ts";
export {
  type OutgoingMessage,
  RefusedError,
  type SendContext,
  type SendFunction,
} from "../destinations/custom/types.ts";
export type { Alert } from "../model/notification.ts";
export type { TemplateFunction } from "../render/templates/template-settings.ts";
export type { AlertGroup, Message, NotificationInput, Post } from "../sources/custom/public-types.ts";
export type { BridgeConfig, DestinationConfig, SourceConfig } from "./config-types.ts";
export { type Bridge, createBridge } from "./create-bridge.ts";
export { NotificationError } from "./notification-error.ts";
export type { Dispatcher, Logger, Options } from "./options.ts";
export { type SendOptions, send } from "./send.ts";
