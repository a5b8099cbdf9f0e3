import type { TemplateCase } from "./cases.ts";

/** Returns a seeded generator of numbers in [0, 1), so that a seed produces the same templates everywhere. */
export function createRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  };
}

type ValueKind = "string" | "int" | "float" | "bool" | "time" | "duration" | "strings" | "list" | "map";

// In a production, <kind> is an operand of that kind, and <any> is an operand of any kind.
const GRAMMAR: Record<ValueKind, { leaves: string[]; calls: string[] }> = {
  string: {
    leaves:
      String.raw`""|"a"|"Disk full"|" é日😀 "|"<a href=\"x\">&'"|"l1\nl2\t\\"|"a,b,,c"|"%41+%C3%A9"|$.Status|$.Receiver|$.CommonLabels.job|$.CommonLabels.absent|$.CommonAnnotations.summary|$first.Annotations.description|$first.GeneratorURL`.split(
        "|",
      ),
    calls: [
      "printf <format> <scalar>",
      "printf <format> <scalar>",
      "printf <format> <printable> <printable>",
      'printf "%*.*v|%-[1]*[3]v" <small> <small> <scalar>',
      "print <any> <any> <any>",
      "println <any> <any>",
      "html <any>",
      "js <any>",
      "urlquery <any> <any>",
      "toJson <any>",
      "<string> | toUpper",
      "<any> | toLower | trimSpace",
      "join <string> <strings>",
      "replace <string> <string> <string>",
      "reReplaceAll <pattern> <replacement> <string>",
      "base64encode <string> | base64decode",
      "urlUnescape <string>",
      'slice (print <string> "padding" | urlquery) <small>',
      "index $first.Labels <string>",
      "<time>.Format <layout>",
      "date <layout> <time>",
      "<duration>.String | duration",
      "or <string> <string>",
    ],
  },
  int: {
    leaves: "0 1 2 -1 7 42 -300 0x7f 0b11 'é' 128512 1_000_000 9007199254740993 -9223372036854775808".split(
      " ",
    ),
    calls: [
      "len <string>",
      "len <list>",
      "len <map>",
      'index "aé" <small>',
      "<time>.Unix",
      "<time>.UnixNano",
      "<time>.YearDay",
      "<time>.Month",
      "<time>.Weekday",
      "<time>.Compare <time>",
      "<duration>.Milliseconds",
      "and <int> <int>",
    ],
  },
  float: {
    leaves:
      "0.0 0.5 1.0 2.5 -0.125 1.005 99.995 123456.789 1e6 1e21 1e-5 0.0001 9.999999e5 0x1p-3 1.7976931348623157e308".split(
        " ",
      ),
    calls: ["<duration>.Hours", "<duration>.Seconds", "or <float> <float>"],
  },
  bool: {
    leaves: ["true", "false"],
    calls: [
      "eq <string> <string> <string>",
      "ne <int> <int>",
      "lt <string> <string>",
      "le <int> <int>",
      "gt <float> <float>",
      "ge <duration> <int>",
      "eq <scalar> <scalar>",
      "not <any>",
      "match <pattern> <string>",
      "contains <string> <string>",
      "<time>.Before <time>",
      "<time>.IsZero",
    ],
  },
  time: {
    leaves: ["$first.StartsAt", "$first.EndsAt", "$last.StartsAt", "$last.EndsAt"],
    calls: [
      "<time>.Add <span>",
      "<time>.Add <duration>",
      "<time>.Round <span>",
      "<time>.Truncate <span>",
      "<time>.AddDate <small> -7 45",
      "<time>.UTC",
      "tz <zone> <time>",
      "mustToDate $layout (<time>.Format $layout)",
    ],
  },
  duration: {
    leaves: ["($last.EndsAt.Sub $last.StartsAt)"],
    calls: ["<time>.Sub <time>", "<duration>.Round <span>", "<duration>.Truncate <span>", "<duration>.Abs"],
  },
  strings: {
    leaves: ["$.CommonLabels.Names", "$first.Labels.Values"],
    calls: [
      "stringSlice <string> <string>",
      "splitList <string> <string>",
      "($last.Labels.Remove <strings>).Names",
    ],
  },
  list: {
    leaves: ["(list 1 nil)", '(list "x")'],
    calls: ["list <printable> <printable>", "append <list> <scalar>", "slice (list <scalar> 1 2) <small>"],
  },
  map: {
    leaves: ["(dict)"],
    calls: ['dict "k" <printable> <string> <scalar>'],
  },
};

const TERMINALS: Record<string, string[]> = {
  small: ["0", "1", "2", "3"],
  span: ["1", "1e3", "1e9", "-5e8", "60e9", "3600e9", "28800e9", "15552000e9", "0"],
  zone: ["Europe/Berlin", "America/St_Johns", "Asia/Tokyo", "Australia/Sydney", "UTC"].map(
    (zone) => `"${zone}"`,
  ),
  pattern: String.raw`a \s+ ^ $ . (\w)(\w*) (?i)D|F [^a-z]* (?P<n>\d+) \b (?m)^. l.*? é|😀 ,`
    .split(" ")
    .map((each) => `\`${each}\``),
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are Go's references to groups
  replacement: ['""', '"-"', '"[$0]"', '"$2$1"', '"${1}x$1x"', '"$n$$"'],
};
const LAYOUT_ELEMENTS =
  "2006 06 01 1 Jan January 02 2 _2 002 __2 Mon Monday 15 03 3 04 4 05 5 05.000 05.999999 PM pm MST Z07:00 -0700 -07 Z070000".split(
    " ",
  );
const SCALARS: ValueKind[] = ["string", "int", "float", "bool"];
const KIND_GROUPS: Record<string, ValueKind[]> = {
  scalar: SCALARS,
  // Go prints a time's private fields for a verb such as %d.
  printable: [...SCALARS, "duration", "list", "map"],
  any: Object.keys(GRAMMAR) as ValueKind[],
};

class TemplateGenerator {
  private readonly random: () => number;
  private variables: { name: string; kind: ValueKind }[] = [];

  constructor(random: () => number) {
    this.random = random;
  }

  generateCase(): TemplateCase {
    const prelude = `{{ $first := index .Alerts 0 }}{{ $last := index .Alerts 1 }}{{ $layout := ${this.generateLayout(" ")} }}`;
    const namedTemplate = '{{ define "show" }}({{ . }}{{ with $ }}!{{ end }}){{ end }}';
    const body = this.generateStatements(3, false);
    const text =
      (/\$(first|last|layout)/.test(body) ? prelude : "") +
      body +
      (body.includes('"show"') ? namedTemplate : "");
    return { text, missingKey: this.pickItem(["zero", "zero", "zero", "default", "error"] as const) };
  }

  private pickItem<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)] as Item;
  }

  private repeatText(maxCount: number, generateText: () => string): string {
    return Array.from({ length: 1 + Math.floor(this.random() * maxCount) }, generateText).join("");
  }

  private generateLayout(separator?: string): string {
    return `"${this.repeatText(5, () => this.pickItem(LAYOUT_ELEMENTS) + (separator ?? this.pickItem([" ", "-", ":", "", "T", "."])))}"`;
  }

  private generateFormat(): string {
    const generateDirective = () => {
      const flags = this.repeatText(2, () => this.pickItem(["", "", "", "+", "-", "#", " ", "0"]));
      const width = this.pickItem(["", "", "", "", "1", "6", "12", "[1]", "[2]"]);
      const precision = this.pickItem(["", "", "", "", ".", ".0", ".2", ".7", ".17"]);
      return `${this.pickItem(["", "", "é "])}%${flags}${width}${precision}${this.pickItem([..."vvvssddqxXfeEgGtbocUT%z"])}`;
    };
    return `"${this.repeatText(2, generateDirective)}"`;
  }

  private expandProduction(production: string, depth: number): string {
    return production.replace(/<(\w+)>/g, (_, name: string) => {
      if (name === "format") return this.generateFormat();
      if (name === "layout") return this.generateLayout();
      if (TERMINALS[name]) return this.pickItem(TERMINALS[name]);
      // 1% of operands have a random scalar kind, so that type errors are compared too.
      const kinds = KIND_GROUPS[name] ?? (this.random() < 0.01 ? SCALARS : [name as ValueKind]);
      return this.generateOperand(this.pickItem(kinds), depth - 1);
    });
  }

  private generateOperand(kind: ValueKind, depth: number): string {
    const known = this.variables.filter((variable) => variable.kind === kind);
    if (known.length > 0 && this.random() < 0.3) return this.pickItem(known).name;
    if (depth <= 0 || this.random() < 0.45) return this.pickItem(GRAMMAR[kind].leaves);
    return `(${this.generatePipeline(kind, depth)})`;
  }

  private generatePipeline(kind: ValueKind, depth = 3): string {
    return this.expandProduction(this.pickItem(GRAMMAR[kind].calls), depth);
  }

  private generateAction(inner: string): string {
    return (
      this.pickItem(["{{", "{{ ", "{{ ", "{{- ", "{{\n"]) +
      inner +
      this.pickItem(["}}", " }}", " }}", " -}}"])
    );
  }

  private generateStatements(
    depth: number,
    inLoop: boolean,
    declared: TemplateGenerator["variables"] = [],
  ): string {
    const outer = this.variables;
    this.variables = [...outer, ...declared];
    const text = this.repeatText(3, () => this.generateStatement(depth, inLoop));
    this.variables = outer;
    return text;
  }

  private generateStatement(depth: number, inLoop: boolean): string {
    const kind = this.pickItem([...KIND_GROUPS.any, "string", "string", "string"] as ValueKind[]);
    const name = `$v${this.variables.length}`;
    const generateBlock = (head: string, isLoop = false, declared: TemplateGenerator["variables"] = []) => {
      const keyword = head.split(" ")[0];
      const chained = isLoop ? "else" : `else ${keyword} ${this.generateOperand(kind, 1)}`;
      const elseBranch =
        this.random() < 0.4
          ? this.generateAction(this.pickItem(["else", chained])) + this.generateStatements(depth - 1, inLoop)
          : "";
      return `${this.generateAction(head)}${this.generateStatements(depth - 1, inLoop || isLoop, declared)}${elseBranch}${this.generateAction("end")}`;
    };
    switch (Math.floor(this.random() * (depth > 0 ? 14 : 9))) {
      case 0:
        return this.pickItem([" text ", "\n\t", "é} ", "{{/* note */}}", " {{- /* note */ -}} "]);
      case 1: {
        const text = this.generateAction(`${name} := ${this.generatePipeline(kind)}`);
        this.variables.push({ name, kind });
        return text;
      }
      case 2: {
        const variable = this.pickItem(this.variables);
        return variable
          ? this.generateAction(`${variable.name} = ${this.generateOperand(variable.kind, 2)}`)
          : " ";
      }
      case 3:
        if (!inLoop) return this.generateAction(`template "show" ${this.generateOperand(kind, 2)}`);
        return `${this.generateAction(`if ${this.generateOperand("bool", 1)}`)}${this.generateAction(this.pickItem(["break", "continue"]))}{{ end }}`;
      case 9:
        return generateBlock(`if ${this.generatePipeline(kind)}`);
      case 10:
        return generateBlock(`with ${name} := ${this.generateOperand(kind, 2)}`, false, [{ name, kind }]);
      case 11:
        return generateBlock(`range ${name} := ${this.pickItem(TERMINALS.small as string[])}`, true, [
          { name, kind: "int" },
        ]);
      case 12:
        return generateBlock(`range $i, ${name} := ${this.generateOperand("strings", 1)}`, true, [
          { name, kind: "string" },
          { name: "$i", kind: "int" },
        ]);
      case 13:
        return `{{ range $k, $e := ${this.generateOperand(this.pickItem(["list", "map"]), 2)} }}{{ $k }}={{ $e }}{{ . }};{{ end }}`;
      default:
        return this.generateAction(this.generatePipeline(kind));
    }
  }
}

/** The result depends only on `seed`. A smaller `count` returns a prefix of the same sequence. */
export function generateCases(seed: number, count: number): TemplateCase[] {
  const random = createRandom(seed);
  return Array.from({ length: count }, () => new TemplateGenerator(random).generateCase());
}

const MUTATION_TOKENS = [
  "{{",
  "}}",
  "(",
  ")",
  '"',
  "`",
  "'",
  "\\",
  "|",
  ".",
  "$",
  ",",
  ":=",
  "=",
  "-",
  " ",
  "\n",
  "/*",
  "*/",
  "\0",
  "😀",
  "0x",
  "1e",
  "_",
  "nil",
  "{{end}}",
  "{{else}}",
  "{{break}}",
  "{{range 2}}",
  '{{define "x"}}',
];

/** Applies one or two random edits to a template. */
export function mutateTemplate(text: string, random: () => number): string {
  const getRandomInteger = (limit: number) => Math.floor(random() * limit);
  const characters = [...text];
  for (let editCount = 1 + getRandomInteger(2); editCount > 0; editCount--) {
    const start = getRandomInteger(characters.length);
    const inserted = [
      [],
      [MUTATION_TOKENS[getRandomInteger(MUTATION_TOKENS.length)] as string],
      characters.slice(start, start + getRandomInteger(12)),
    ];
    characters.splice(
      getRandomInteger(characters.length),
      getRandomInteger(3),
      ...(inserted[getRandomInteger(3)] as string[]),
    );
  }
  return characters.join("");
}

export const SAMPLE = { seed: 1, count: 1500 };
