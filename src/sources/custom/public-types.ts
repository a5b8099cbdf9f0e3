type InputLabels = Readonly<Record<string, string | number | boolean>>;

/** Alertmanager's webhook payload, in which only `alerts` is required. */
export interface AlertGroup {
  readonly alerts: readonly {
    /** `firing` or `resolved`. The default is `firing`, unless `endsAt` is in the past. */
    readonly status?: string;
    /** An alert's identity. */
    readonly labels?: InputLabels;
    readonly annotations?: InputLabels;
    readonly startsAt?: string | Date;
    readonly endsAt?: string | Date;
    readonly generatorURL?: string;
    readonly fingerprint?: string;
  }[];
  readonly version?: string;
  readonly status?: string;
  readonly receiver?: string;
  readonly groupKey?: string;
  readonly groupLabels?: InputLabels;
  readonly commonLabels?: InputLabels;
  readonly commonAnnotations?: InputLabels;
  readonly externalURL?: string;
  readonly truncatedAlerts?: number;
}

/** A one-time event. It is never resolved. */
export interface Message {
  readonly title: string;
  readonly message?: string;
  /** Default: `info`. */
  readonly severity?: string;
  readonly url?: string;
  readonly author?: string;
  readonly system?: string;
  /** Each is `name=value` or only a name. Rules can match tags. */
  readonly tags?: readonly string[];
  readonly timestamp?: string | Date;
  /** A bridge drops a second message with the same id. */
  readonly id?: string;
}

export type NotificationInput = AlertGroup | Message;

/** A request to a custom source. */
export interface Post {
  /** The raw request body. */
  readonly body: Uint8Array;
  header(name: string): string | undefined;
  /** The source's `secret`. */
  readonly secret: string;
}

/** The functions of a custom source. Neither may be `async`. */
export interface SourceFunctions {
  /** Return undefined to ignore the request. A thrown error's message is returned with status 400. */
  read(json: unknown, post: Post): NotificationInput | undefined;
  /** Verifies a signature. It replaces the default check of the bearer token or Basic password. */
  verify?(post: Post): boolean;
}
