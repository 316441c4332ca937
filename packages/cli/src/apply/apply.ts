import { buffer } from "node:stream/consumers";
import { CliError } from "../cli-error.ts";
import { kubectl } from "./kubectl.ts";

export interface ApplyOptions {
  readonly files: readonly string[];
  readonly timeoutMs: number;
  /** For every call of kubectl. */
  readonly flags: readonly string[];
}

interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string };
  /** As kubectl printed it, so that no number is rounded on the way back. */
  readonly json: string;
}

const KARGO_GROUP = "kargo.akuity.io";
const STDIN = "--filename=-";
const ONE_A_LINE = '--output=jsonpath={@}{"\\n"}';
const READINESS = '--output=jsonpath={.status.conditions[?(@.type=="Ready")].message}';

/** Applies the Projects, waits until they have their namespaces, and applies the rest. */
export async function apply({ files, timeoutMs, flags }: ApplyOptions): Promise<void> {
  const run = (args: readonly string[], manifests: readonly Manifest[]): ReturnType<typeof kubectl> =>
    kubectl([...args, STDIN, ...flags], manifests.map(({ json }) => json).join("\n"));

  async function applyAll(manifests: readonly Manifest[]): Promise<void> {
    if (manifests.length === 0) return;
    const { succeeded, stdout } = await run(["apply"], manifests);
    process.stdout.write(stdout);
    if (!succeeded) throw new CliError("not everything was applied");
  }

  const all = await read(files, flags);
  const projects = all.filter(isProject);
  await applyAll([...all.filter(isNamespace), ...projects]);

  const wait = ["wait", "--for=condition=Ready", `--timeout=${timeoutMs}ms`];
  if (projects.length > 0 && !(await run(wait, projects)).succeeded) {
    const states = await Promise.all(projects.map((project) => stateOf(project, flags)));
    throw new CliError(`a Project is not ready, so the rest was not applied. ${states.join("; ")}`);
  }
  await applyAll(all.filter((each) => !isNamespace(each) && !isProject(each)));
}

/** kubectl does the reading, so a file means here just what it means there. */
async function read(files: readonly string[], flags: readonly string[]): Promise<Manifest[]> {
  const { succeeded, stdout } = await kubectl(
    [
      "create",
      "--dry-run=client",
      "--validate=false",
      ONE_A_LINE,
      ...files.map((file) => `--filename=${file}`),
      ...flags,
    ],
    files.includes("-") ? await buffer(process.stdin) : undefined,
  );
  if (!succeeded) throw new CliError("the manifests cannot be read, so nothing was applied");
  return stdout
    .split("\n")
    .filter((line) => line !== "")
    .map((json) => {
      const { apiVersion, kind, metadata } = JSON.parse(json) as Omit<Manifest, "json">;
      return { apiVersion, kind, metadata, json };
    });
}

async function stateOf({ metadata: { name } }: Manifest, flags: readonly string[]): Promise<string> {
  const { stdout } = await kubectl(["get", `projects.${KARGO_GROUP}/${name}`, READINESS, ...flags]);
  return `${name}: ${stdout || "the stages service has not answered"}`;
}

function isProject({ apiVersion, kind }: Manifest): boolean {
  return kind === "Project" && apiVersion.startsWith(`${KARGO_GROUP}/`);
}

function isNamespace({ apiVersion, kind }: Manifest): boolean {
  return kind === "Namespace" && apiVersion === "v1";
}
