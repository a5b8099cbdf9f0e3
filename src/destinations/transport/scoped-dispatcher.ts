import "./load-builtin-fetch.ts";
import { Dispatcher } from "undici";

/** Wraps a library user's dispatcher. `destroy` aborts only the requests made through the wrapper. */
export class ScopedDispatcher extends Dispatcher {
  readonly #inner: Dispatcher;
  readonly #abortCallbacks = new Set<() => void>();

  constructor(inner: Dispatcher) {
    super();
    this.#inner = inner;
  }

  override dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    let activeController: Dispatcher.DispatchController | undefined;
    const abortRequest = (): void => {
      const error = new Error("alertyG has stopped");
      if (activeController) activeController.abort(error);
      // A queued request has no controller yet. `ResponseHandler` aborts it when it starts.
      else handler.onResponseError?.(undefined as never, error);
    };
    this.#abortCallbacks.add(abortRequest);
    return this.#inner.dispatch(request, {
      onRequestStart(controller, context) {
        activeController = controller;
        handler.onRequestStart?.(controller, context);
      },
      onResponseStart: (...args) => handler.onResponseStart?.(...args),
      onResponseData: (...args) => handler.onResponseData?.(...args),
      onResponseEnd: (...args) => {
        this.#abortCallbacks.delete(abortRequest);
        handler.onResponseEnd?.(...args);
      },
      onResponseError: (...args) => {
        this.#abortCallbacks.delete(abortRequest);
        handler.onResponseError?.(...args);
      },
    });
  }

  override async destroy(): Promise<void> {
    for (const abortRequest of this.#abortCallbacks) abortRequest();
  }
}
