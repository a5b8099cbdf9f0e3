import { execFile } from "node:child_process";
import { chownSync, cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { promisify } from "node:util";

export const runCommand = promisify(execFile);
export const IS_ROOT = process.getuid?.() === 0;

export interface Stage {
  /** The directory that represents `/`. */
  readonly root: string;
  /** With absolute paths moved under `root`. */
  readonly env: Record<string, string>;
  readonly metadata: Record<string, string>;
  workdir: string;
}

/**
 * Executes the Dockerfile with the local Node.js instead of the base images, each stage in its own
 * directory, and returns the last stage. Throws on any instruction that it cannot replay exactly.
 */
export async function replayDockerfile(
  context: string,
  outputDirectory: string,
  runEnv: object,
): Promise<Stage> {
  const readLines = (file: string) =>
    readFileSync(join(context, file), "utf8")
      .split("\n")
      .filter((line) => /^[^#]/.test(line));
  const ignore = readLines(".dockerignore");
  const stages = new Map<string, Stage>();
  let stage: Stage;
  const resolveInStage = (path: string) => join(stage.root, posix.resolve(stage.workdir, path));

  function copyFiles(words: string[]) {
    const getOption = (name: string) => words.find((word) => word.startsWith(`--${name}=`))?.split("=")[1];
    const sources = words.filter((word) => !word.startsWith("--"));
    const target = sources.pop();
    for (const source of sources) {
      const isFromContext = getOption("from") === undefined;
      if (isFromContext && !ignore.includes(`!${source}`)) throw new Error(`.dockerignore hides ${source}`);
      const from = join(isFromContext ? context : stages.get(getOption("from")).root, source);
      const to = resolveInStage(
        target.endsWith("/") && statSync(from).isFile() ? target + basename(source) : target,
      );
      cpSync(from, to, { recursive: true, verbatimSymlinks: true });
      if (IS_ROOT && getOption("chown")) chownSync(to, ...getOption("chown").split(":").map(Number));
    }
  }

  for (const line of readLines("Dockerfile")) {
    const [instruction, ...words] = line.split(" ");
    if (instruction === "FROM") {
      const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
      stage = { root: join(outputDirectory, `stage-${stages.size}`), workdir: "/", env, metadata: {} };
      stages.set(words[2] ?? "", stage);
    } else if (instruction === "WORKDIR") {
      stage.workdir = posix.resolve(stage.workdir, words[0]);
      mkdirSync(resolveInStage("."), { recursive: true });
    } else if (instruction === "COPY") {
      copyFiles(words);
    } else if (instruction === "ENV") {
      for (const [name, value] of words.map((word) => word.split("="))) {
        stage.env[name] = value.replace(/^\//, `${stage.root}/`).replace("$PATH", stage.env.PATH);
      }
    } else if (instruction === "RUN" && !words.some((word) => word.startsWith("/"))) {
      await runCommand("sh", ["-c", words.join(" ")], {
        cwd: resolveInStage("."),
        env: { ...runEnv, ...stage.env },
      });
    } else if (["USER", "VOLUME", "EXPOSE", "ENTRYPOINT"].includes(instruction)) {
      stage.metadata[instruction] = words.join(" ");
    } else {
      throw new Error(`Cannot replay: ${line}`);
    }
  }
  return stage;
}
