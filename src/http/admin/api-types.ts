// The admin API, as documented in docs/operations.md. This file has only types, so browser code can import it.
// Timestamps are Unix milliseconds, except an alert's own timestamps, which are RFC 3339.

import type { Phase } from "../../bridge/bridge.ts";
import type { DestinationStatus } from "../../bridge/destination-status.ts";
import type { ReloadResult } from "../../bridge/reload.ts";
import type { BulkResult } from "../../delivery/dead-letters/replay.ts";
import type { DeliveryDetail, HistoryPage } from "../../history/entry.ts";
import type { TemplateProblem, TemplateSettings } from "../../render/templates/template-settings.ts";
import type { RoutingExplanation } from "../../routing/analysis/explain.ts";
import type { RoutingMatrix } from "../../routing/analysis/matrix.ts";

export type { AttemptRecord } from "../../delivery/delivery.ts";
export type { AlertView, HistoryEntry } from "../../history/entry.ts";
export type { DeliveryState } from "../../store/store.ts";
export type {
  BulkResult,
  DeliveryDetail,
  DestinationStatus,
  HistoryPage,
  ReloadResult,
  RoutingExplanation,
  RoutingMatrix,
  TemplateProblem,
};

/** Each endpoint requires `Authorization: Bearer …`. A status other than 200 has an `ErrorResponse` body. */
export interface AdminApi {
  "GET /api/status": { response: StatusResponse };
  "GET /api/history": { query: HistoryQuery; response: HistoryPage };
  "GET /api/history/:id": { query: AlertQuery; response: DeliveryDetail };
  /** Dead letters and unrouted notifications. */
  "GET /api/dead-letters": { query: HistoryQuery; response: HistoryPage };
  "POST /api/replay": { body: SelectionRequest; response: BulkResult };
  "POST /api/discard": { body: SelectionRequest; response: BulkResult };
  /** An invalid configuration returns 422, with the fields of both `ReloadResult` and `ErrorResponse`. */
  "POST /api/reload": { response: ReloadResult };
  "GET /api/routing": { response: MatrixResponse };
  "POST /api/routing/dry-run": { body: DryRunRequest; response: RoutingExplanation };
  "GET /api/templates": { response: TemplatesResponse };
  /** Template errors are returned in `problems`, with status 200. */
  "POST /api/templates/preview": { body: PreviewRequest; response: PreviewResponse };
}

/** An authorized request whose parameters are not yet validated. */
export interface ApiRequest {
  readonly query: Readonly<Record<string, string | undefined>>;
  readonly id?: string;
  readonly body?: unknown;
}

export type Endpoints = {
  readonly [Key in keyof AdminApi]: (request: ApiRequest) => Promise<AdminApi[Key]["response"]>;
};

export interface ErrorResponse {
  readonly error: string;
  readonly field?: string;
}

export interface StatusResponse {
  /** The server's clock. */
  readonly now: number;
  readonly phase: Phase;
  readonly store: { readonly isShared: boolean; readonly isUsable: boolean };
  readonly destinations: readonly DestinationStatus[];
  /** Absent before the first reload. */
  readonly lastReload?: ReloadResult;
}

export interface HistoryQuery {
  /** Words, "phrases", name=value, name!=value and name=prefix*. One alert must match them all. */
  readonly q?: string;
  /** Comma-separated `DeliveryState` values. */
  readonly state?: string;
  readonly destination?: string;
  /** The `next` value of the previous page. */
  readonly before?: number;
  /** 50 by default, and at most 500. */
  readonly limit?: number;
}

/** Selects a page of a delivery's alerts. */
export interface AlertQuery extends Pick<HistoryQuery, "q" | "limit"> {
  readonly skip?: number;
}

export type SelectionRequest =
  { readonly ids: readonly number[] } | { readonly all: true; readonly destination?: string };

export interface MatrixResponse {
  readonly destinations: readonly { readonly name: string; readonly type: string }[];
  readonly sources: readonly { readonly name: string; readonly types: readonly string[] }[];
  /** One for each source. */
  readonly matrices: readonly RoutingMatrix[];
}

/** Exactly one of `sample`, `id`, `payload` and `labels` is required. */
export interface NotificationSelector {
  /** A name from `TemplatesResponse.samples`. */
  readonly sample?: string;
  /** The id of a stored delivery. */
  readonly id?: number;
  /** A request body in the source's format. */
  readonly payload?: unknown;
  /** One alert's labels, or an event's attributes. */
  readonly labels?: Readonly<Record<string, string>>;
  /** For `payload` and `labels`. By default `dispatch`. */
  readonly source?: string;
  /** For `labels`: one of the source's types, by default its first. */
  readonly type?: string;
}

export interface DryRunRequest extends NotificationSelector {
  /** Equivalent to the `route` parameter of `/dispatch`. */
  readonly route?: string;
}

export interface TemplateTexts extends Pick<TemplateSettings, "per" | "missingKey"> {
  readonly header?: string;
  readonly message?: string;
  readonly digest?: string;
  readonly payload?: string;
}

export interface TemplatesResponse {
  readonly samples: readonly { readonly name: string; readonly description: string }[];
  readonly destinations: readonly {
    readonly name: string;
    readonly type: string;
    /** An absent template means that the built-in one applies. */
    readonly templates: TemplateTexts;
    readonly files: readonly { readonly path: string; readonly text: string }[];
  }[];
}

export interface PreviewRequest extends NotificationSelector {
  readonly destination: string;
  /** Replaces all inline templates of the destination. Its template files still apply. */
  readonly templates?: TemplateTexts;
  /** Renders the notification as a compact digest entry, which uses the `digest` template. */
  readonly asDigest?: boolean;
}

export interface PreviewResponse {
  /** The request bodies. Empty if there are problems. */
  readonly bodies: readonly string[];
  /** For a template of the request, `source` is `header`, `message`, `digest` or `payload`. */
  readonly problems: readonly TemplateProblem[];
  /** Whether alerts or messages were omitted because of the preview's limits. */
  readonly isCutShort: boolean;
}
