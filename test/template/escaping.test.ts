import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  createMapType,
  escapeText,
  type MarkupContext,
  type OutputMode,
  TEXT,
  TemplateSet,
  type Text,
} from "../../src/template/engine.ts";

const FIELDS = createMapType(TEXT);
const escapeEntities = (data: string) =>
  data.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** A minimal HTML whose only attribute is a double-quoted URL. */
const TAGS: MarkupContext = {
  escape: escapeEntities,
  decodesEntities: true,
  afterMarkup: (markup) => selectByQuoteParity(markup, TAGS, HREF),
};
const HREF: MarkupContext = {
  escape: (data) => escapeEntities(encodeURIComponent(data)),
  escapeUrl: escapeEntities,
  decodesEntities: true,
  afterMarkup: (markup) => selectByQuoteParity(markup, HREF, TAGS),
};
const selectByQuoteParity = (markup: string, even: MarkupContext, odd: MarkupContext) =>
  markup.split('"').length % 2 ? even : odd;
/** A markup language whose only syntax is the mention `@all`. */
const CHAT: MarkupContext = { escape: (data) => data.replaceAll("@all", "(at)all") };

const HTML_OUTPUT: OutputMode = { kind: "markup", markup: TAGS };
const CHAT_OUTPUT: OutputMode = { kind: "markup", markup: CHAT };
const JSON_OUTPUT: OutputMode = {
  kind: "json",
  resolveMarkup: (path) => ({ "card.html": TAGS, text: CHAT })[path.join(".")],
};

function createTemplateSet(text: string) {
  const set = new TemplateSet();
  expect(set.parse({ name: "t", text })).toEqual([]);
  return set;
}
const compileTemplate = (text: string, output: OutputMode) =>
  createTemplateSet(text).compile("t", FIELDS, output);
const renderTemplate = (text: string, output: OutputMode, fields: Record<string, Text>) =>
  compileTemplate(text, output)(fields);

describe("literal markup is preserved, and data is escaped", () => {
  test.each([
    ['<b>{{ .x }}</b>{{ "<br>" }}', "<b>a&#60;b\nc</b><br>"],
    ['{{ printf "<b>%.2s</b>%3s" .x "<i>" }}', "<b>a&#60;</b><i>"],
    ['{{ $tag := "<hr>" }}{{ $all := print $tag .x }}{{ $all }}', "<hr>a&#60;b\nc"],
    ['{{ splitList "\\n" .x | join "<br>" }}', "a&#60;b<br>c"],
    ['{{ reReplaceAll "\\n" "<br>" .x }}', "a&#60;b<br>c"],
    ['{{ reReplaceAll "(<.)" "<u>$1</u>" .x }}', "a<u>&#60;b</u>\nc"],
    ['{{ replace "\\n" "<br>" .x }} {{ Replace .x "\\n" "<p>" }}', "a&#60;b<br>c a&#60;b<p>c"],
    ['{{ printf " <b>%s</b> " .x | toUpper | trim }}', "<B>A&#60;B\nC</B>"],
    ['{{ printf "<i>x%s" .x | title }}', "<I>Xa&#60;B\nC"],
    ['{{ .none | default "<i>none</i>" }} {{ .x | default "<i>" }}', "<i>none</i> a&#60;b\nc"],
    [
      '{{ ternary "<b>" .x true }}{{ when 0 "<b>" .x }}{{ coalesce "" "<i>" }}{{ or "" "<u>" }}',
      "<b>a&#60;b\nc<i><u>",
    ],
    ['{{ printf "<é>%s" .x | trunc 6 }} {{ slice (print "<b>" .x) 0 5 }}', "<é>a&#60; <b>a&#60;"],
    ['{{ optional "<i>%s</i>" .x }}{{ .x | withSuffix "<br>" }}', "<i>a&#60;b\nc</i>a&#60;b\nc<br>"],
    [
      '{{ range $k, $v := dict "<b>" .x }}{{ $k }}{{ $v }}{{ end }}{{ index (list "<i>") 0 }}',
      "<b>a&#60;b\nc<i>",
    ],
    ['{{ define "d" }}<p>{{ . }}{{ end }}{{ template "d" print "<b>" .x }}', "<p><b>a&#60;b\nc"],
    ['{{ toDate "2006" "2026" | date "<b>2006</b>" }}{{ toDate "" "" | date .x }}', "<b>2026</b>a&#60;b\nc"],
    ["{{ printf .x }}", "a&#60;b\nc"],
    [
      '{{ eq "<b>" (print "<" "b>") }} {{ len "<é>" }} {{ index "<" 0 }} {{ index . "x" | len }}',
      "true 4 60 5",
    ],
    ["{{ html .x }} {{ .x | safeHtml }} {{ .x | html | safeHtml }}", "a&#60;b\nc a<b\nc a&lt;b\nc"],
    ["{{ .x | urlquery | urlUnescape }} {{ .x | base64encode | base64decode }}", "a&#60;b\nc a&#60;b\nc"],
    [
      '<a href="?q={{ .x }}&r={{ urlquery .x }}&s={{ .x | urlquery | html }}">{{ .x }}',
      '<a href="?q=a%3Cb%0Ac&r=a%3Cb%0Ac&s=a%3Cb%0Ac">a&#60;b\nc',
    ],
    ['{{ printf "<a href=\\"%s\\">%s" (safeUrl .x) (safeUrl .x) }}', '<a href="a&#60;b\nc">a&#60;b\nc'],
  ])("%s", (text, expected) => {
    expect(renderTemplate(text, HTML_OUTPUT, { x: "a<b\nc" })).toBe(expected);
  });
});

test.each([
  "{{ .a }}{{ .b }}",
  '{{ .a }}{{ "" }}{{/* */}}{{ .none }}{{ .b }}',
  "{{ html .a }}{{ urlquery .b }}",
  "{{ safeUrl .a }}{{ js .b }}",
  '{{ join "" (stringSlice .a .b) }}',
  "{{ range list .a .b }}{{ . }}{{ end }}",
])("adjacent data segments cannot combine into markup in %s", (text) => {
  const fields = { a: "@a", b: "ll" };
  expect(renderTemplate(text, CHAT_OUTPUT, fields)).toBe("(at)all");
  expect(renderTemplate(`{"text":"${text}"}`, JSON_OUTPUT, fields)).toBe('{"text":"(at)all"}');
  expect(renderTemplate(`{"text":${text}}`, JSON_OUTPUT, fields)).toBe('{"text":"(at)all"}');
});

describe("in JSON", () => {
  const x = '<"\\\n@all';
  const html = "&#60;&#34;\\\n@all";
  const text = '<"\\\n(at)all';

  test.each([
    [
      '{"text":"{{ .x }}","card":[{"html":"{{ .x }}"}],"other":"{{ .x }}"}',
      { text, card: [{ html }], other: x },
    ],
    [
      '{"card":{"a":{"b":[1,{}]},"h\\u0074ml":"{{ .x }}"},"text":"{{ .x }}"}',
      { card: { a: { b: [1, {}] }, html }, text },
    ],
    ['{"text":{{ json .x }}}', { text }],
    ['{"text":{{ quote .x }}}', { text }],
    ['{"text":{{ printf "%q" .x }}}', { text }],
    ['{"text":"{{ js .x }}"}', { text }],
    ['{"text":"{{ json .x | reReplaceAll `^"|"$` "" }}"}', { text }],
    ['{"text":"{{ .x | reReplaceAll `(["\\\\])` `\\$1` }}"}', { text }],
    ['{"text":"{{ .x | replace `"` `\\"` | replace "\\n" `\\n` }}"}', { text }],
    ['{"text":"{{ json .x }}"}', { text: '"\\u003c\\"\\\\\\n(at)all"' }],
    ['{"text":"{{ safeHtml .x }}"}', { text: x }],
    ['{"card":{"html":"{{ html .x }}"}}', { card: { html } }],
    ['{"card":{"html":{{ .x | html | json }}}}', { card: { html } }],
    [
      '{{ json (dict "text" .x "card" (list (dict "html" (print "<b>" .x)))) }}',
      { text, card: [{ html: `<b>${html}` }] },
    ],
    [
      '{"card":{"html":"{{ printf "<a href=\\"%s\\">\\n" .none }}{{ .x }}"}}',
      { card: { html: `<a href="">\n${html}` } },
    ],
    ['{"text":["{{ stringSlice .x "b" | join "\\",\\"" }}"]}', { text: [text, "b"] }],
    ['{{ printf "{\\"text\\": \\"%s\\"}" .x }}', { text }],
    ['{{ $q := "\\"" }}{"text":{{ $q }}{{ .x }}{{ $q }}}', { text }],
    ['{"a":"{{ .none | default "say \\"hi\\", C:\\\\dir" }}\n"}', { a: 'say "hi", C:\\dir\n' }],
    ['{"a":"\\u00{{ .n }}\\{{ .t }}"}', { a: "\\u0022\\true" }],
    [
      '{"a":{{ .n }},"b":{{ .t }},"c":{{ .none }},"d":{{ .none | default "none" }}}',
      { a: 22, b: true, c: "", d: "none" },
    ],
    [
      '{"a":[{{ .none }}],"b":[{{ .none }},{{ .none }}],{{ .n }}:1,"{{ .x }}":2}',
      { a: [], b: ["", ""], 22: 1, [x]: 2 },
    ],
    [
      '[{{ $comma := "" }}{{ range 2 }}{{ $comma }}{"n":{{ . }}}{{ $comma = "," }}{{ end }}]',
      [{ n: 0 }, { n: 1 }],
    ],
  ])("%s", (template, expected) => {
    const compiled = compileTemplate(template, JSON_OUTPUT);
    // The second rendering uses the transitions that the first one cached.
    for (const _ of [1, 2]) expect(JSON.parse(compiled({ x, n: "22", t: "true" }))).toEqual(expected);
  });

  test("a rendered header keeps its markup, and is escaped exactly once in every output context", () => {
    const title = createTemplateSet('<b>{{ .x }}</b> 5", C:\\new {{ quote "q" }}').compileText(
      "t",
      FIELDS,
    )({ x });
    const expected = `<b>${html}</b> 5", C:\\new %22q%22`;
    expect(escapeText(title, HTML_OUTPUT)).toBe(expected);
    for (const value of ['"{{ .title }}"', "{{ json .title }}", "{{ .title }}"]) {
      expect(JSON.parse(renderTemplate(`{"card":{"html":${value}}}`, JSON_OUTPUT, { title }))).toEqual({
        card: { html: expected },
      });
    }
  });
});

describe("for arbitrary data", () => {
  const specialTokens = [
    '"',
    "\\",
    "\\u0022",
    "\\n",
    "\n",
    "\0",
    "<b>",
    "<",
    "&lt;",
    "&",
    "@",
    "@all",
    "all",
    "}",
    "]",
    ",",
    ":",
    "%s",
    "%",
    "$1",
    "\ud83d",
    "😀",
    " ",
    "1",
    "null",
  ];
  const arbitraryText = fc.oneof(
    fc.string({ unit: fc.constantFrom(...specialTokens) }),
    fc.string({ unit: "binary" }),
  );
  const stages = fc.array(
    fc.constantFrom(
      ...[
        "html",
        "js",
        "urlquery",
        "json",
        "quote",
        "safeUrl",
        "toUpper",
        "title",
        "trim",
        "trunc 7",
        "trunc -5",
        "printf",
        "println",
      ],
      ...[
        'printf "%q"',
        'printf "%9.4s"',
        "print $.b",
        "default $.b",
        "replace $.b $.a",
        'reReplaceAll "(.)(.)" "$2$1"',
        "reReplaceAll `\\\\` $.b",
      ],
      ...[
        'splitList "" | join $.b',
        "list | json",
        "dict $.b | json",
        "dict $.b | print",
        "urlquery | urlUnescape",
      ],
    ),
    { maxLength: 4 },
  );
  const createAction = (operand: string) =>
    stages.map((commands) => `{{ ${[operand, ...commands].join(" | ")} }}`);
  const options = { seed: 3, numRuns: 1500 };

  test("the output has no injected JSON structure, markup or mention", async () => {
    const property = fc.property(
      createAction(".a"),
      createAction(".b"),
      arbitraryText,
      arbitraryText,
      (first, second, a, b) => {
        const both = first + second;
        const template = `{"text":"${both}","card":{"html":"<i>${both}</i><a href=\\"${both}\\">"},"end":1}`;
        expect(JSON.parse(renderTemplate(template, JSON_OUTPUT, { a, b }))).toStrictEqual({
          text: expect.not.stringContaining("@all"),
          card: { html: expect.stringMatching(/^<i>[^<>"]*<\/i><a href="[^<>"]*">$/) },
          end: 1,
        });
      },
    );
    await fc.assert(property, options);
  });

  test("the value round-trips through every quoting function", async () => {
    const expressions = [
      '"{{ .a }}"',
      "{{ json .a }}",
      "{{ quote .a }}",
      '"{{ html .a }}"',
      "{{ html .a | json }}",
      '"{{ js .a }}"',
    ];
    const compiled = expressions.map((expression) =>
      compileTemplate(`{"card":{"html":${expression}}}`, JSON_OUTPUT),
    );
    // As in Go, `html` replaces NUL.
    const preservedText = arbitraryText.map((a) => a.toWellFormed().replaceAll("\0", ""));
    const property = fc.property(preservedText, (a) => {
      for (const render of compiled)
        expect(JSON.parse(render({ a }))).toStrictEqual({ card: { html: escapeEntities(a) } });
    });
    await fc.assert(property, options);
  });

  test("data outside a string becomes exactly one scalar", async () => {
    const compiled = compileTemplate(
      '{"one":{{ .a }}{{ .b }},"list":[0,{{ safeHtml .a }}],"end":1}',
      JSON_OUTPUT,
    );
    const scalar = expect.toSatisfy((value) => value === null || typeof value !== "object");
    const property = fc.property(arbitraryText, arbitraryText, (a, b) => {
      expect(JSON.parse(compiled({ a, b }))).toStrictEqual({ one: scalar, list: [0, scalar], end: 1 });
    });
    await fc.assert(property, options);
  });
});
