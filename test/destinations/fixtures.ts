import { expect, onTestFinished, vi } from "vitest";
import { sendOnce } from "../../src/bridge/send-once.ts";
import { buildConfig } from "../../src/config/build.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { createRecordingLogger } from "../library/fixtures.ts";
import { closeAfterTest } from "../support/fixture.ts";
import { createPayload } from "../support/payloads.ts";

export const FAST_RETRY_SETTINGS = { min_interval: "0s", retry_backoff: "5ms", retry_max_backoff: "10ms" };

export const createNotification = (alerts) => parseAlertmanagerPayload(createPayload(alerts), "dispatch");

/** Starts `mock` for the current test. `send` fails the test if a request violates a rule of the service. */
export async function startMock(mock) {
  const service = closeAfterTest(await mock.listen());
  const sendTo = async (alerts, settings = {}, options = {}) => {
    const notification = alerts.alerts ? alerts : createNotification(alerts);
    const config = buildConfig({
      destinations: { one: { ...service.settings, ...FAST_RETRY_SETTINGS, ...settings } },
    });
    const [result] = await sendOnce(notification, config, ["one"], {
      log: createRecordingLogger(),
      ...options,
    });
    expect(service.violations).toEqual([]);
    return result;
  };
  return { service, send: sendTo };
}

/**
 * Sends `alerts` on a fake clock, and returns the time between the first two requests. The first request gets
 * `firstResponse`, and later ones get 200.
 */
export async function getDelayAfterResponse(alerts, settings, firstResponse) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const requestTimesMs = [];
  const dispatch = (_request, handler) => {
    const isFirst = requestTimesMs.push(Date.now()) === 1;
    const { status, headers = {}, body = {} } = isFirst ? firstResponse : { status: 200 };
    const controller = { abort() {} };
    handler.onRequestStart(controller);
    handler.onResponseStart(controller, status, headers);
    handler.onResponseData(controller, Buffer.from(JSON.stringify(body)));
    handler.onResponseEnd(controller);
    return true;
  };
  const config = buildConfig({ destinations: { one: { ...FAST_RETRY_SETTINGS, ...settings } } });
  const options = { log: createRecordingLogger(), dispatcher: { dispatch } };
  let isSettled = false;
  const results = sendOnce(createNotification(alerts), config, ["one"], options).finally(() => {
    isSettled = true;
  });
  while (!isSettled) await vi.advanceTimersByTimeAsync(1);
  expect(await results).toMatchObject([{ status: "sent" }]);
  return requestTimesMs[1] - requestTimesMs[0];
}
