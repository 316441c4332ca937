// One line of test/vectors/kargo-promotions.jsonl, as a Promotion and as its result.
import { Freight, KARGO, PromotionTask } from "@slipway/resources";
import { z } from "zod";
import { LEDGER } from "../../reconcilers/promotions/ledger.ts";
import { FREIGHT, PROJECT, REQUESTED_FREIGHT, secret, spareFreight } from "./project.ts";
import { changesIn, createRemote, subjectsIn } from "./remote.ts";

const anyObject = z.looseObject({});

export const caseSchema = z
  .strictObject({
    name: z.string(),
    files: z.record(z.string(), z.union([z.string(), z.strictObject({ linkTo: z.string() })])).optional(),
    remote: anyObject.optional(),
    vars: z.array(anyObject).optional(),
    task: anyObject.optional(),
    steps: z.array(anyObject).min(1),
    kargo: anyObject.optional(),
    differs: z.string().optional(),
    slipway: anyObject.optional(),
  })
  .refine(({ differs, slipway }) => !differs === !slipway, "needs both or neither of differs and slipway");

/** The result that Slipway must give. */
export function expectedOf({ kargo, slipway }) {
  return { ...kargo, ...slipway };
}

/**
 * Runs a case as a Promotion to the Stage `name`. `promote` is given that Stage's `spec`, the `objects` to create and the
 * `files` to put in `repo`. It gives back the Promotion, the statuses of the case's `steps`, those `files` afterwards,
 * and a `get` that reads an object.
 */
export async function resultOf({ files, remote, ...inputs }, name, servers, promote) {
  const host = servers.hosts[remote?.host ?? "github"];
  const repository = remote && (await createRemote(host, name, remote));
  const spare = JSON.stringify(inputs.steps).includes("<spare>") ? spareFreight(name) : undefined;
  const places = [
    ["<repo>", repository?.url.replace(/\.git$/, "")],
    ["<web>", servers.webUrl],
    ["<registry>", servers.registryHost],
    ["<spare>", spare?.metadata.name],
    ["<stage>", name],
    ["<first>", remote && (await repository.git.log()).at(-1).id],
  ].filter(([, value]) => value);
  const filled = replaced({ ...inputs, files }, places);

  const objects = spare ? [[Freight, spare]] : [];
  if (filled.task)
    objects.push([PromotionTask, { metadata: { namespace: PROJECT, name }, spec: filled.task }]);
  if (repository) {
    const login = { repoURL: repository.url, username: host.username, password: host.password };
    objects.push(secret(PROJECT, name, "git", login));
  }
  const template = { vars: filled.vars, steps: filled.steps };
  const spec = { requestedFreight: REQUESTED_FREIGHT, promotionTemplate: { spec: template } };
  const ended = await promote({ name, spec, objects, files: filled.files });

  const { [LEDGER]: _ledger, ...state } = ended.promotion.status.state ?? {};
  const result = {
    phase: ended.promotion.status.phase,
    steps: ended.steps.map(({ status }) => status),
    // For a step that has no output, Kargo stores null. An expression gets nil either way.
    outputs: Object.fromEntries(Object.entries(state).filter(([, output]) => output !== null)),
    ...(files && { files: changedFiles(filled.files, ended.files) }),
    ...(spare && { spare: aliasesOf(await ended.get(Freight, spare.metadata)) }),
    ...(repository && (await changesIn(repository))),
  };
  const subjects = repository ? await subjectsIn(repository) : new Map();
  return replaced(result, [
    [ended.promotion.metadata.name, "<promotion>"],
    [FREIGHT.metadata.name, "<freight>"],
    [/\b[\da-f]{40}\b/g, (id) => `<${subjects.get(id)?.replace(/["\\]/g, "") ?? "commit"}>`],
    [repository?.url.replace(/^http:|\.git$/g, "") ?? /(?!)/g, "//<repo>"],
    ...places.map(([placeholder, value]) => [value, placeholder]),
  ]);
}

function aliasesOf({ alias, metadata }) {
  return { alias, label: metadata.labels[KARGO.alias] };
}

function replaced(data, replacements) {
  const json = replacements.reduce((text, [from, to]) => text.replaceAll(from, to), JSON.stringify(data));
  return JSON.parse(json);
}

/** A deleted file is null. Git and the disk both give a link as its target. */
function changedFiles(before, after) {
  const paths = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
  return Object.fromEntries(
    paths
      .filter((path) => after[path] !== (before[path]?.linkTo ?? before[path]))
      .map((path) => [path, path in after ? stableText(path, after[path]) : null]),
  );
}

function stableText(path, text) {
  if (path.endsWith(".tgz")) return "<archive>";
  return path.endsWith(".lock") ? text.replace(/^(digest|generated): .*/gm, "$1: <$1>") : text;
}
