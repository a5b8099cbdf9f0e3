import { getArgumentBytes, type RedisArgument } from "../../redis/connection.ts";
import { Batcher } from "../batcher.ts";

// A batch is one command, and Redis serves no other client while it runs.
const MAX_ARGUMENT_COUNT = 4000;
const MAX_BYTES = 4 * 1024 * 1024;

type Arguments = readonly RedisArgument[];

/** Combines the arguments of several calls into one request of bounded size. */
export class RequestBatcher<Result> extends Batcher<Arguments, Result> {
  #argumentCount = 0;
  #bytes = 0;

  /** `sendRequest` must resolve with one result for each call. */
  constructor(sendRequest: (calls: readonly Arguments[]) => Promise<Result[]>) {
    super(({ items, resolve, reject }) => {
      this.#argumentCount = 0;
      this.#bytes = 0;
      sendRequest(items).then(resolve, reject);
    });
  }

  override add(args: Arguments): Promise<Result> {
    if (this.#argumentCount >= MAX_ARGUMENT_COUNT || this.#bytes >= MAX_BYTES) void this.flush();
    this.#argumentCount += args.length;
    this.#bytes += getArgumentBytes(args);
    return super.add(args);
  }
}
