import type { DisplayLevel } from "../render/format.ts";

/** Accent bar colours. They match the icons, and white text is legible on each. */
export const COLORS: Readonly<Record<DisplayLevel, string>> = {
  critical: "#d1242f",
  warning: "#c2570c",
  info: "#0969da",
  resolved: "#1a7f37",
};
