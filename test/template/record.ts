// Records the results of Go and amtool for all cases, so that the tests require neither program:
//
//     node test/template/record.ts
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { PAYLOAD, readCases, resolveTestPath, type TemplateCase } from "./cases.ts";
import { generateCases, SAMPLE } from "./generator.ts";
import { runInGo } from "./go-reference.ts";

function saveRecording(name: string, rows: unknown[]): void {
  writeFileSync(
    resolveTestPath(`recorded/${name}.jsonl`),
    rows.map((row) => `${JSON.stringify(row)}\n`).join(""),
  );
}

function runInAmtool({ text }: TemplateCase) {
  const flags = [
    `--template.glob=${devNull}`,
    `--template.data=${resolveTestPath("payload.json")}`,
    `--template.text=${text}`,
  ];
  const { error, status, stdout } = spawnSync("amtool", ["template", "render", ...flags], {
    encoding: "utf8",
  });
  if (error) throw error;
  return status === 0 ? { output: stdout } : { fails: "rendering" };
}

const goCases = readCases("go");
saveRecording(
  "go",
  runInGo("go", PAYLOAD, goCases).map((result, index) => ({ text: goCases[index]?.text, ...result })),
);
saveRecording(
  "amtool",
  readCases("amtool").map((testCase) => ({ text: testCase.text, ...runInAmtool(testCase) })),
);
saveRecording("generated", runInGo("go", PAYLOAD, generateCases(SAMPLE.seed, SAMPLE.count)));
