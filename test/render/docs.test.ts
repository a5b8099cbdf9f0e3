import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createDataTypes } from "../../src/render/templates/template-data.ts";
import { createFiringAlert } from "../support/payloads.ts";
import { createNotification, createRenderer, renderChatMessage } from "./fixtures.ts";

const PAGE = readFileSync(new URL("../../docs/templates.md", import.meta.url), "utf8");
const getTextBetween = (start, end) => PAGE.slice(PAGE.indexOf(start), PAGE.indexOf(end));

test.each([
  ["group", "### Group fields", "### Alert fields"],
  ["alert", "### Alert fields", "### Fields of both"],
])("the documentation lists exactly the fields of the %s", (name, start, end) => {
  const { fields, methods } = createDataTypes()[name];
  const firstCells = (getTextBetween(start, end) + getTextBetween("### Fields of both", "### Label maps"))
    .match(/^\|[^|]+/gm)
    .join("");
  expect(firstCells.match(/(?<=`\.)\w+/g).sort()).toEqual([...fields.keys(), ...methods.keys()].sort());
});

test("the documented escaping examples match the output", () => {
  const rows = [
    ...getTextBetween("| In `message`", "Nothing is escaped twice").matchAll(/^\| `(.+)` \| `(.+)` \|$/gm),
  ];
  const notification = createNotification(createFiringAlert("A", {}, { annotations: { x: "a<b" } }));
  expect(rows).toHaveLength(4);
  for (const [, message, html] of rows) {
    const { body } = renderChatMessage(
      createRenderer({ message: message.replace("\\|", "|") }),
      notification,
    );
    expect(body).toContain(JSON.stringify(html));
  }
});
