// Runs a Promotion with the service's own code, from admission to its last step. Only the API server and the worker
// processes are stood in for.
import { mkdir, mkdtemp, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { KARGO, Promotion, PromotionTask, Stage } from "@slipway/resources";
import { inlineWorkers } from "@slipway/workers/testing";
import { pino } from "pino";
import { collectionFor, referenceTo } from "../../reconcilers/promotions/admission.ts";
import { Run } from "../../reconcilers/promotions/run.ts";
import { Session } from "../../reconcilers/promotions/session.ts";
import { snapshotOf, taskKey } from "../../reconcilers/promotions/tasks.ts";
import { validateStep } from "../../reconcilers/promotions/validation.ts";
import { WorkDirs } from "../../reconcilers/promotions/work-dirs.ts";
import { STEP_TASKS } from "../../steps/tasks.ts";
import { walk } from "../../steps/workspace/files.ts";
import { ACTOR, FREIGHT, OBJECTS, PROJECT, SHARED } from "./project.ts";

const SETTINGS = { sharedNamespace: SHARED, uiBaseUrl: "", allowCredentialsOverHttp: true, maxOciPushMib: 1 };

/** A `promote` for `resultOf`. */
export async function promoteInProcess({ name, spec, objects, files = {} }) {
  const stage = { metadata: { namespace: PROJECT, name }, spec };
  const promotion = startedPromotion(stage, objects.find(([kind]) => kind === PromotionTask)?.[1]);
  if (promotion.spec.steps.some(validateStep))
    return { promotion: { ...promotion, status: { phase: "Errored" } }, steps: [], files };
  const cluster = clusterOf([...OBJECTS, ...objects, [Stage, stage], [Promotion, promotion]]);
  const { signal } = new AbortController();
  const context = {
    cluster,
    settings: SETTINGS,
    workers: inlineWorkers(STEP_TASKS),
    events: { record() {} },
    signal,
  };

  const dir = await mkdtemp(join(tmpdir(), "slipway-case-"));
  try {
    const [workDirs, session] = [new WorkDirs(dir), new Session(promotion, signal)];
    const workspace = await workDirs.create(session.uid);
    const repo = join(workspace.root, "repo");
    await writeTree(repo, files);
    session.progress = { status: promotion.status, workspace };

    const places = { run: (_project, work) => work() };
    const ports = { places, workDirs, quota: { meter: () => async () => {} }, context };
    const pass = { signal, log: pino({ enabled: false }), isFresh: () => true };
    await new Run(promotion, stage, session, ports, pass).advance();

    const ended = await cluster.get(Promotion, promotion.metadata);
    const steps = ended.status.stepExecutionMetadata;
    return { promotion: ended, steps, files: await readTree(repo), get: cluster.get };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

function startedPromotion(stage, task) {
  const { name } = stage.metadata;
  return {
    metadata: {
      namespace: PROJECT,
      name: `${name}.promotion`,
      uid: `uid-of-${name}`,
      annotations: { [KARGO.createActor]: ACTOR },
    },
    spec: {
      stage: name,
      freight: FREIGHT.metadata.name,
      ...snapshotOf(stage, new Map([[taskKey({ name }), task]])),
    },
    status: {
      phase: "Running",
      freight: referenceTo(FREIGHT),
      freightCollection: collectionFor(stage, FREIGHT),
    },
  };
}

function clusterOf(objects) {
  const keyOf = ({ kind }, { namespace, name }) => `${kind} ${namespace}/${name}`;
  const stored = new Map(objects.map(([kind, object]) => [keyOf(kind, object.metadata), object]));
  const peekAt = (kind, ref) => stored.get(keyOf(kind, ref));
  const get = async (kind, ref) => peekAt(kind, ref);
  const list = async (kind, { namespace, selector }) =>
    [...stored]
      .filter(([key]) => key.startsWith(keyOf(kind, { namespace, name: "" })))
      .map(([, object]) => object)
      .filter(({ metadata }) =>
        Object.entries(selector?.matchLabels ?? {}).every(
          ([label, value]) => metadata.labels?.[label] === value,
        ),
      );
  async function patch(kind, { metadata }, change) {
    stored.set(keyOf(kind, metadata), patched(peekAt(kind, metadata), JSON.parse(JSON.stringify(change))));
    return peekAt(kind, metadata);
  }
  return { peekAt, get, refresh: get, patch, live: { get, list } };
}

/** A JSON merge patch. */
function patched(before, change) {
  if (typeof change !== "object" || Array.isArray(change)) return change;
  const after = typeof before === "object" && !Array.isArray(before) ? { ...before } : {};
  for (const [key, value] of Object.entries(change)) {
    if (value === null) delete after[key];
    else after[key] = patched(after[key], value);
  }
  return after;
}

async function writeTree(dir, files) {
  await mkdir(dir);
  for (const [path, contents] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await (contents.linkTo
      ? symlink(contents.linkTo, join(dir, path))
      : writeFile(join(dir, path), contents));
  }
}

async function readTree(dir) {
  const files = {};
  for (const { path, type } of await walk(dir)) {
    if (type.isDirectory()) continue;
    files[path] = await (type.isFile() ? readFile(join(dir, path), "utf8") : readlink(join(dir, path)));
  }
  return files;
}
