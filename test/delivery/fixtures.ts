import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";

export const PER_ALERT_CONFIGS = [{ defaults: { thread: "alert" } }, { templates: { per: "alert" } }];

export const createSingleAlertPayload = (name: string, labels = {}) =>
  createPayload(createFiringAlert(name, labels));

export const createHostAlerts = (name: string, count: number, labels = {}) =>
  generateNames("host", count).map((instance) => createFiringAlert(name, { instance, ...labels }));

/** Creates a group that needs many messages, even as a digest. */
export const createHugePayload = (count: number) =>
  createPayload(
    generateNames("host", count).map((instance, index) =>
      createFiringAlert("NodeDown", { instance, pod: "p".repeat(120) + index }),
    ),
  );

/** Returns the sorted host names in `messages`. A host occurs once for each message that contains it. */
export const findHosts = (messages: readonly { text: string }[]) =>
  messages.flatMap(({ text }) => [...new Set(text.match(/host\d{6}/g))]).sort();
