import { callApi } from "../api-client.ts";
import { renderViewHeader } from "../elements.ts";
import { createAsyncSection, type ViewFactory } from "../view.ts";
import { createDryRun } from "./dry-run.ts";
import { renderMatrix } from "./matrix.ts";

export const createRoutingView: ViewFactory = ({ query }, shell) => {
  const dryRun = createDryRun(Number(query.id) || undefined);
  const matrices = createAsyncSection(async () => {
    const response = await callApi("GET /api/routing", {});
    dryRun.setSources(response.sources);
    return response.matrices.map(renderMatrix);
  });
  const description = "Check which destinations receive a notification. A dry run sends nothing.";
  let reloadedAt: number | undefined;
  return {
    title: "Routing",
    content: [renderViewHeader("Routing", description), dryRun.element, matrices.element],
    refresh(isPoll) {
      // The results change only when the configuration is reloaded.
      if (isPoll && reloadedAt === shell.status.lastReload?.at) return undefined;
      reloadedAt = shell.status.lastReload?.at;
      return Promise.all([matrices.load(), dryRun.rerun()]);
    },
  };
};
