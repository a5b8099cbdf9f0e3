import { expect, test } from "vitest";
import { parseArguments } from "../../src/cli/flags.ts";

const KNOWN_FLAGS = {
  log_level: { value: "LEVEL", help: "" },
  files: { value: "GLOB", help: "", isRepeatable: true },
  check: { help: "" },
};
const parseLine = (line) => parseArguments(line.split(" "), KNOWN_FLAGS);

test.each(["-log_level a=b", "--log_level a=b", "-log_level=a=b", "--log_level=a=b"])(
  "%s sets the value",
  (line) => {
    expect(parseLine(line)).toEqual({ flags: { log_level: "a=b" }, operands: [] });
  },
);

test("distinguishes boolean flags, repeated flags, values with a dash and operands", () => {
  expect(parseLine("-check x -files - -files -y -log_level= -- -check=false")).toEqual({
    flags: { check: true, files: ["-", "-y"], log_level: "" },
    operands: ["x", "-check=false"],
  });
  expect(parseLine("-check=false").flags).toEqual({ check: false });
});

test.each([
  ["-log-level=secret", /^unknown flag "-log-level"; did you mean "-log_level"\?$/],
  ["-constructor", "unknown flag"],
  ["-log_level", "-log_level requires a value"],
  ["-log_level -check", "-log_level requires a value"],
  ["-check=maybe", "-check: expected true or false"],
])("%s is rejected", (line, message) => {
  expect(() => parseLine(line)).toThrow(message);
});
