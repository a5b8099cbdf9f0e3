// Rewrites fields.txt from Google's description of the Chat API:
//
//     curl -o discovery.json 'https://chat.googleapis.com/$discovery/rest?version=v1'
//     node test/support/google-chat/derive-fields.ts discovery.json
import { readFileSync, writeFileSync } from "node:fs";

interface Property {
  $ref?: string;
  type?: string;
  enum?: string[];
  items?: Property;
  readOnly?: boolean;
}

const path = process.argv[2];
if (!path) throw new Error("Expected the path of the discovery document");
const discovery: { revision: string; schemas: Record<string, { properties?: Record<string, Property> }> } =
  JSON.parse(readFileSync(path, "utf8"));

const referencedTypes = new Set(["Message"]);
const abbreviateName = (name: string) => name.replace("GoogleAppsCardV1", "V1");

function formatType(property: Property): string {
  if (property.items) return `${formatType(property.items)}[]`;
  if (property.enum) return `(${property.enum.join("|")})`;
  if (!property.$ref) return `${property.type}`;
  referencedTypes.add(property.$ref);
  return abbreviateName(property.$ref);
}

const rows: string[] = [];
// The set grows during the iteration.
for (const name of referencedTypes) {
  const fields = Object.entries(discovery.schemas[name]?.properties ?? {})
    .filter(([, property]) => !property.readOnly)
    .map(([field, property]) => `${field}:${formatType(property)}`);
  rows.push([abbreviateName(name), ...fields.sort()].join(" "));
}

const heading = [
  "# The fields that a sender may set in a Google Chat message: a type on each line, then field:type.",
  `# Names, types and enums are Google's, from the chat:v1 discovery document, revision ${discovery.revision}`,
  "# (Apache-2.0). V1 stands for GoogleAppsCardV1. Written by derive-fields.ts; do not edit.",
];
writeFileSync(new URL("fields.txt", import.meta.url), `${[...heading, ...rows.sort()].join("\n")}\n`);
