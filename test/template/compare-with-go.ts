// Runs generated templates, and a mutated copy of each, through both alertyG and Go:
//
//     node test/template/compare-with-go.ts [count] [seed]
import { isDeepStrictEqual } from "node:util";
import { PAYLOAD, runCase, type TemplateCase } from "./cases.ts";
import { createRandom, generateCases, mutateTemplate } from "./generator.ts";
import { runInGo } from "./go-reference.ts";

const [count = 20_000, seed = 1] = process.argv.slice(2).map(Number);

function compareCases(name: string, cases: TemplateCase[]): void {
  const expected = runInGo("go", PAYLOAD, cases);
  const mismatches = cases
    .map((testCase, index) => ({ ...testCase, go: expected[index], actual: runCase(testCase) }))
    .filter(({ go, actual }) => !isDeepStrictEqual(go, actual))
    .sort((a, b) => a.text.length - b.text.length);
  for (const testCase of mismatches.slice(0, 12)) console.log(testCase);
  const renderedCount = expected.filter((result) => "output" in result).length;
  console.log(
    `${name}: ${cases.length} templates, of which Go renders ${renderedCount}; ${mismatches.length} differ`,
  );
  if (mismatches.length > 0) process.exitCode = 1;
}

const generated = generateCases(seed, count);
compareCases("generated", generated);

// A mutation can create an infinite loop in Go, so mutated templates are parsed but never executed.
const random = createRandom(seed);
const mutated = generated.map((testCase) => {
  const text = mutateTemplate(testCase.text.replace(/\{\{ define "show".*/, ""), random);
  return { ...testCase, text: `{{ define "mutated" }}${text}{{ end }}` };
});
compareCases("mutated, parsed only", mutated);
