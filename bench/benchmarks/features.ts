import { setUpConfigCommands, setUpQueueCommands, setUpRenderCommands } from "./features-commands.ts";
import { setUpAdminRequests, setUpIngestRequests } from "./features-http.ts";
import { createTwoSizeBenchmark } from "./features-sizes.ts";

export const FEATURE_BENCHMARKS = {
  "features-config": createTwoSizeBenchmark(setUpConfigCommands),
  "features-render": createTwoSizeBenchmark(setUpRenderCommands),
  "features-queue": createTwoSizeBenchmark(setUpQueueCommands),
  "features-posts": createTwoSizeBenchmark(setUpIngestRequests),
  "features-admin": createTwoSizeBenchmark(setUpAdminRequests),
};
