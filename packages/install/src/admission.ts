import {
  accountOf,
  ApplicationHealth,
  ConfigMap,
  Freight,
  GITHUB_REPORTS,
  KARGO,
  KARGO_GROUP,
  type Kind,
  Namespace,
  Promotion,
  Role,
  Secret,
  Stage,
} from "@slipway/resources";
import type { Manifest } from "./manifest.ts";

/** Expressions are CEL. */
interface Policy {
  readonly name: string;
  readonly kind: Kind;
  readonly subresource?: string;
  readonly operations: readonly ("CREATE" | "UPDATE" | "DELETE")[];
  /** Which callers it applies to. */
  readonly callers: string;
  readonly requires: string;
  readonly message: string;
}

/** They delete an object with its owner or its namespace, and have no `promote` verb. */
const GARBAGE_COLLECTORS = [
  "system:kube-controller-manager",
  "system:serviceaccount:kube-system:generic-garbage-collector",
  "system:serviceaccount:kube-system:namespace-controller",
];

const USER = "request.userInfo.username";
const IS_GARBAGE_COLLECTOR = `(${USER} in [${GARBAGE_COLLECTORS.map((name) => `'${name}'`).join(", ")}])`;
const STORED = "(request.operation == 'CREATE' ? object : oldObject)";
/** What a user may give as the actor. Kargo's webhook writes the form with a prefix. */
const OWN_NAMES = `['', ${USER}, 'kubernetes:' + ${USER}]`;
const KARGO_RIGHTS = `authorizer.group('${KARGO_GROUP}')`;

/**
 * Kargo's components, whose Promotions its own webhook guards. Anybody can name a ServiceAccount so, but not give it a
 * right in every namespace. The shard label would not do, since a Promotion's author chooses that.
 */
const IS_KARGO = `(${USER}.matches('^system:serviceaccount:[^:]+:kargo-[a-z-]+$') && ${KARGO_RIGHTS}.resource('${Promotion.plural}').check(request.operation == 'UPDATE' ? 'patch' : request.operation.lowerAscii()).allowed())`;

/** What Kargo needs webhooks for, and no CRD can say. `namespace` is where Slipway runs. */
export function admissionManifests(namespace: string): Manifest[] {
  const stages = `'system:serviceaccount:${namespace}:${accountOf("stages")}'`;
  const policies: Policy[] = [
    {
      name: "promote",
      kind: Promotion,
      operations: ["CREATE", "UPDATE", "DELETE"],
      callers: `!${IS_GARBAGE_COLLECTOR} && !${IS_KARGO}`,
      requires: `${KARGO_RIGHTS}.resource('${Stage.plural}').namespace(request.namespace).name(${STORED}.spec.stage).check('promote').allowed()`,
      message: "this needs the verb promote on the Promotion's Stage",
    },
    {
      // Steps given at creation are overwritten. Later ones would run, with the Project's credentials.
      name: "promotion-spec",
      kind: Promotion,
      operations: ["UPDATE"],
      callers: `${USER} != ${stages} && !${IS_KARGO}`,
      requires: `object.spec == oldObject.spec || ${meaningOfSpec("object")} == ${meaningOfSpec("oldObject")}`,
      message: "a Promotion's spec cannot be changed: its steps and vars come from its Stage",
    },
    {
      // A forged phase would save steps from being overwritten. The test is one that Kargo's controller passes too.
      name: "promotion-status",
      kind: Promotion,
      subresource: "status",
      operations: ["UPDATE"],
      callers: `${USER} != ${stages}`,
      requires: `${KARGO_RIGHTS}.resource('${Promotion.plural}').subresource('status').check('patch').allowed()`,
      message: "only a controller, which may do so in every namespace, writes a Promotion's status",
    },
    {
      name: "promotion-creator",
      kind: Promotion,
      operations: ["CREATE", "UPDATE"],
      callers: `${USER} != ${stages} && !${IS_KARGO}`,
      requires: `request.operation == 'CREATE' ? ${annotation("object", KARGO.createActor)} in ${OWN_NAMES} : ${isUnchanged(KARGO.createActor)}`,
      message: `the annotation ${KARGO.createActor} can hold only your own user name, and cannot be changed later`,
    },
    {
      name: "promotion-actor",
      kind: Promotion,
      operations: ["CREATE", "UPDATE"],
      callers: `${USER} != ${stages} && !${IS_KARGO}`,
      requires: namesNobodyElse(KARGO.abort),
      message: `the actor in ${KARGO.abort} must be your own user name, or be left out`,
    },
    {
      // A new Stage has no verification for a request to be about, so a copy of a Stage can keep its annotations.
      name: "stage-actor",
      kind: Stage,
      operations: ["UPDATE"],
      callers: `${USER} != ${stages} && !${IS_KARGO}`,
      requires: [KARGO.abort, KARGO.reverify].map(namesNobodyElse).join(" && "),
      message: `the actor in ${KARGO.abort} and ${KARGO.reverify} must be your own user name, or be left out`,
    },
    {
      // The finalizer only delays a deletion, until the moment when the Freight is what a Stage would go back to.
      name: "freight-in-use",
      kind: Freight,
      operations: ["DELETE"],
      callers: `!${IS_GARBAGE_COLLECTOR}`,
      requires: `size(oldObject.?status.?currentlyIn.orValue({})) == 0 || !('${KARGO.finalizer}' in oldObject.metadata.?finalizers.orValue([]))`,
      message:
        "this Freight is in a Stage, which its status.currentlyIn names; promote other Freight there first",
    },
    {
      // The service posts what this annotation holds, with the cluster's GitHub credentials.
      name: "github-reports",
      kind: ApplicationHealth,
      operations: ["CREATE", "UPDATE"],
      callers: `${USER} != ${stages}`,
      requires: `${annotation("object", GITHUB_REPORTS)} == '' || request.operation == 'UPDATE' && ${isUnchanged(GITHUB_REPORTS)} || authorizer.group('${ApplicationHealth.group}').resource('${ApplicationHealth.plural}').check('patch').allowed()`,
      message: `only a controller, which may do so in every namespace, writes ${GITHUB_REPORTS}`,
    },
    // RBAC cannot grant by label, so these narrow what it gives the service.
    {
      name: "project-namespaces",
      kind: Namespace,
      operations: ["CREATE", "UPDATE", "DELETE"],
      callers: `${USER} == ${stages}`,
      requires: belongsToProject(STORED),
      message: "the stages service may write only a Project's namespace",
    },
    {
      name: "project-roles",
      kind: Role,
      operations: ["CREATE", "UPDATE"],
      callers: `${USER} == ${stages}`,
      requires: belongsToProject("namespaceObject"),
      message: "the stages service may write Roles only in a Project's namespace",
    },
    {
      // Kubernetes would fill a Secret of that type with the token of any ServiceAccount that it names.
      name: "replicated-secrets",
      kind: Secret,
      operations: ["CREATE", "UPDATE", "DELETE"],
      callers: `${USER} == ${stages}`,
      requires: `(${isReplication()}) && (request.operation != 'CREATE' || object.type != 'kubernetes.io/service-account-token')`,
      message: "the stages service may write only copies of shared Secrets, in a Project's namespace",
    },
    {
      // It also notes, in its own namespace, when GitHub reporting began.
      name: "replicated-config-maps",
      kind: ConfigMap,
      operations: ["CREATE", "UPDATE", "DELETE"],
      callers: `${USER} == ${stages}`,
      requires: `request.operation == 'CREATE' && request.namespace == '${namespace}' || ${isReplication()}`,
      message: "the stages service may write only copies of shared ConfigMaps, in a Project's namespace",
    },
  ];
  return policies.flatMap(manifestsOf);
}

function annotation(object: string, key: string): string {
  return `${object}.metadata.?annotations[?'${key}'].orValue('')`;
}

function isUnchanged(key: string): string {
  return `${annotation("object", key)} == ${annotation("oldObject", key)}`;
}

/**
 * A Promotion's spec without its spelling. On any update, Kargo's webhook writes `5m` as `5m0s` and may drop empty
 * fields, and the policy takes that for the caller's change.
 */
function meaningOfSpec(object: string): string {
  const spec = `dyn(${object}.spec)`;
  const list = (...items: string[]): string => `[${items.map((item) => `dyn(${item})`).join(", ")}]`;
  const vars = (owner: string): string =>
    `${owner}.?vars.orValue([]).map(v, ${list("v.name", "v.?value.orValue('')")})`;
  const step = list(
    ...["uses", "as", "if"].map((field) => `s[?'${field}'].orValue('')`),
    "s.?task",
    "s.?config",
    "s.?continueOnError.orValue(false)",
    "s.?retry.?errorThreshold.orValue(0)",
    "s.?retry.?timeout.optMap(text, duration(text))",
    vars("s"),
  );
  const steps = `${spec}.?steps.orValue([]).map(s, ${step})`;
  return list(`${spec}.stage`, `${spec}.?freight`, `${spec}.?origin`, vars(spec), steps);
}

/** CEL cannot parse JSON, so every `"actor": "…"` in the text is checked. A Unicode escape could hide that key. */
function namesNobodyElse(key: string): string {
  const text = annotation("object", key);
  const fields = String.raw`${text}.findAll(r'"actor"\s*:\s*"(\\.|[^"\\])*"')`;
  const isOwn = `${OWN_NAMES}.exists(name, field.substring(field.indexOf(':') + 1).trim() == strings.quote(name))`;
  const isHonest = String.raw`!${text}.matches(r'\\u00[67]') && ${fields}.all(field, ${isOwn})`;
  return `(request.operation == 'UPDATE' && ${isUnchanged(key)} || ${isHonest})`;
}

/** Writing or deleting a copy, or taking Kargo's finalizer off a source that has been deleted. */
function isReplication(): string {
  const isCopy = (object: string): string =>
    `${object}.metadata.?labels[?'${KARGO.replicatedFrom}'].orValue('') == ${object}.metadata.name`;
  const kept = ["?data", "?binaryData", "metadata.?labels", "metadata.?annotations"];
  return [
    `request.operation == 'DELETE' && ${isCopy("oldObject")}`,
    `request.operation != 'DELETE' && ${isCopy(STORED)} && ${isCopy("object")} && ${belongsToProject("namespaceObject")}`,
    [
      "request.operation == 'UPDATE' && has(oldObject.metadata.deletionTimestamp)",
      `object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]).filter(name, name != '${KARGO.finalizer}')`,
      ...kept.map((field) => `object.${field} == oldObject.${field}`),
    ].join(" && "),
  ].join(" || ");
}

function belongsToProject(namespace: string): string {
  const labels = `${namespace}.metadata.labels`;
  return `'${KARGO.project}' in ${labels} && ${labels}['${KARGO.project}'] == 'true'`;
}

function manifestsOf({
  name,
  kind,
  subresource,
  operations,
  callers,
  requires,
  message,
}: Policy): Manifest[] {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: `slipway-${name}` } };
  const resources = [subresource === undefined ? kind.plural : `${kind.plural}/${subresource}`];
  return [
    {
      ...common,
      kind: "ValidatingAdmissionPolicy",
      spec: {
        failurePolicy: "Fail",
        matchConstraints: {
          resourceRules: [{ apiGroups: [kind.group], apiVersions: ["*"], resources, operations }],
        },
        matchConditions: [{ name: "callers", expression: callers }],
        validations: [{ expression: requires, message, reason: "Forbidden" }],
      },
    },
    {
      ...common,
      kind: "ValidatingAdmissionPolicyBinding",
      spec: { policyName: common.metadata.name, validationActions: ["Deny"] },
    },
  ];
}
