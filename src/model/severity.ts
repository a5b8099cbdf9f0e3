import { type Alert, getLabel } from "./notification.ts";

/** Most severe first. */
export const SEVERITIES = ["critical", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

export type SeverityNames = Readonly<Partial<Record<Severity, readonly string[]>>>;

export const BUILT_IN_SEVERITY_NAMES: Required<SeverityNames> = {
  critical: ["critical", "page", "error", "emergency", "fatal", "p1"],
  warning: ["warning"],
  info: ["info", "none", "debug", "success"],
};

export type SeverityResolver = (alert: Pick<Alert, "labels">) => Severity;

/** Matches the `severity` label case-insensitively. `customNames` takes precedence over the built-in names. */
export function createSeverityResolver(customNames: SeverityNames = {}): SeverityResolver {
  const byName = new Map<string, Severity>();
  for (const names of [BUILT_IN_SEVERITY_NAMES, customNames]) {
    for (const severity of SEVERITIES) {
      for (const name of names[severity] ?? []) byName.set(name.toLowerCase(), severity);
    }
  }
  return ({ labels }) => byName.get(getLabel(labels, "severity")?.trim().toLowerCase() ?? "") ?? "warning";
}
