// What a company with many teams on Kubernetes would configure and send.
import { cloneExample } from "../../test/sources/github-examples.ts";
import {
  type AlertPayload,
  createFiringAlert,
  createPayload,
  createResolvedAlert,
  type GroupPayload,
} from "../../test/support/payloads.ts";
import { generateHost } from "../workload.ts";

export const SECRET = "a-secret-for-the-benchmark";
/** Where Debian's prometheus-alertmanager puts Alertmanager's own templates. */
export const DEFAULT_TMPL = "/usr/share/prometheus/alertmanager/default.tmpl";

const NAMES = ["KubePodCrashLooping", "KubeContainerOOMKilled", "CPUThrottlingHigh", "KubePodNotReady"];
const SEVERITIES = ["warning", "critical", "warning", "info"];
const SENTENCES = [
  "Контейнер перезапускается чаще пяти раз за десять минут, проверьте лимиты памяти и последний релиз.",
  "直近のデプロイ以降、コンテナが繰り返し再起動しています。メモリ上限と起動プローブを確認してください。",
  "تتم إعادة تشغيل الحاوية بشكل متكرر منذ آخر نشر، يرجى مراجعة حدود الذاكرة. 🔥",
  'Last state: `OOMKilled` (exit 137) & back-off > 5m; run "kubectl logs --previous <pod>" *before* deleting it.',
  "See https://grafana.example.com/d/k8s_pods/pods?orgId=1&var-cluster=prod-eu-1&from=now-6h for the trend.",
];

const pickItem = <Item>(items: readonly Item[], index: number) => items[index % items.length] as Item;
const createArray = <Item>(length: number, createItem: (index: number) => Item) =>
  Array.from({ length }, (_, index) => createItem(index));

/** About 130 bytes a sentence, in four scripts. */
export const generateText = (sentenceCount: number, firstIndex = 0) =>
  createArray(sentenceCount, (index) => `${index + 1}. ${pickItem(SENTENCES, firstIndex + index)}`).join(
    "\n",
  );

function createPodAlert(index: number, team: number): AlertPayload {
  const node = generateHost();
  const service = `svc${team}-${pickItem(["api", "worker", "cron"], index)}`;
  const pod = `${service}-7d9f8c6b5-${(Number(node.slice(5)) * 7919).toString(36)}`;
  const alert = createFiringAlert(
    pickItem(NAMES, team),
    {
      channel: `team${team}`,
      severity: pickItem(SEVERITIES, index),
      cluster: pickItem(["prod-eu-1", "prod-ap-2"], index),
      namespace: `ns${team}`,
      job: "kube-state-metrics",
      prometheus: "monitoring/k8s",
      instance: `10.42.${index % 250}.${team % 250}:8080`,
      container: service,
      owner: pickItem(["Платформа", "決済チーム"], team),
      reason: "CrashLoopBackOff",
      node,
      pod,
    },
    {
      annotations: {
        summary: `Под ${pod} перезапускается`,
        description: `Pod ns${team}/${pod} has restarted ${(index * 31) % 97} times.\n${generateText(8, index)}`,
        runbook_url: `https://wiki.example.com/ранбуки/${pickItem(NAMES, team)}`,
      },
      generatorURL: `https://prometheus.example.com/graph?g0.expr=${encodeURIComponent(`max_over_time(kube_pod_container_status_waiting_reason{namespace="ns${team}"}[5m]) >= 1`)}&g0.tab=1`,
    },
  );
  return index % 7 === 6 ? createResolvedAlert(alert) : alert;
}

/** About 2 kB an alert. They belong to the first `teams` teams in turn. */
export function createPodPayload(alertCount: number, teamCount = 1): GroupPayload {
  const payload = createPayload(createArray(alertCount, (index) => createPodAlert(index, index % teamCount)));
  return { ...payload, groupKey: `{}/{pool="${payload.alerts[0]?.labels.node}"}:{}` };
}

/** A route and five rules for each team, all of which post to `url`. */
export function createLargeConfig(teamCount: number, url: string) {
  const createRules = (n: number) =>
    Object.entries({
      pages: { where: { severity: ["critical", "page"], namespace: { regex: `ns${n}(-.+)?` } } },
      pods: {
        where: { pod: { regex: `svc${n}-(api|worker)-.*` } },
        unless: { cluster: { regex: "dev-.*" } },
      },
      deploys: { sources: ["ci"], where: { system: `svc${n}`, env: "prod" } },
      reviews: { types: ["pull_request.review_requested"], where: { requested_team: `team${n}` } },
      builds: { types: ["workflow_run"], where: { repository: { regex: `(?i)acme/svc${n}-.+` } } },
    }).map(([name, rule]) => [`team${n}-${name}`, { ...rule, to: `team${n}` }]);
  const createRoute = (n: number) => ({
    webhook_url: url,
    type: pickItem(["google_chat", "slack", "teams", "discord"], n),
    templates: n % 5 === 4 ? { header: `[team${n}] {{ template "slack.default.title" . }}` } : {},
  });
  return {
    application: { open_dispatch: true },
    defaults: { min_interval: "0s", digest: false },
    templates: { files: [DEFAULT_TMPL] },
    sources: { github: { secret: SECRET }, ci: { type: "message", secret: SECRET } },
    routes: Object.fromEntries(createArray(teamCount, (n) => [`team${n}`, createRoute(n)])),
    rules: Object.fromEntries(createArray(teamCount, createRules).flat()),
  };
}

/** GitHub's example of 24 kB, with as much description and as many labels and reviewers as reach `kilobytes`. */
export function createReviewRequest(kilobytes: number): object {
  const size = Math.round((kilobytes - 24) / 10);
  const example = cloneExample("pull_request", "review_requested");
  const pull = example.pull_request;
  return {
    ...example,
    requested_team: { slug: "team0" },
    pull_request: {
      ...pull,
      title: `Заменить ${generateHost()}`,
      body: `<!-- What does this change? -->\r\n${generateText(12 * size)}`,
      labels: createArray(10 * size, (id) => ({
        id,
        name: `area/${id}`,
        description: pickItem(SENTENCES, id),
      })),
      requested_reviewers: createArray(7 * size, (id) => ({ ...pull.user, id })),
    },
  };
}
