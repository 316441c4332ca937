import { describe, expect, test } from "@jest/globals";
import {
  EXPERIMENT_NAME_ANNOTATION,
  EXPERIMENT_TEMPLATE_ANNOTATION,
  POD_HASH_LABEL,
  ReplicaSet,
  Service,
} from "@slipway/resources";
import { servicePorts } from "./children.ts";
import type { Rejection } from "./model.ts";
import { experiment, observed, service, set, START, template } from "./testing/builders.ts";
import { outcome } from "./testing/outcome.ts";

const served = experiment({ templates: [template("canary", { service: { name: "preview" } })] });
const stranger = { ...service(), metadata: { ...service().metadata, ownerReferences: [] } };

test("a new Experiment creates its set and Service before it reports them", () => {
  const { writes, events, drafts, status } = outcome(observed(served), START);
  const podTemplateHash = status.templateStatuses![0]!.podTemplateHash!;
  const labels = { app: "web", [POD_HASH_LABEL]: podTemplateHash };
  const metadata = {
    annotations: { [EXPERIMENT_NAME_ANNOTATION]: "trial", [EXPERIMENT_TEMPLATE_ANNOTATION]: "canary" },
    ownerReferences: [{ uid: "uid-trial", controller: true }],
  };

  expect(writes).toEqual([
    "create ReplicaSet trial-canary",
    "create Service preview",
    "patch Experiment trial",
  ]);
  expect(events).toEqual(["NewReplicaSetCreated", "TemplateProgressing", "ExperimentPending"]);
  expect(drafts(ReplicaSet)).toMatchObject([
    {
      metadata,
      spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels } } },
    },
  ]);
  expect(drafts(Service)).toMatchObject([{ metadata, spec: { selector: labels, ports: [{ port: 8080 }] } }]);
  expect(status.templateStatuses).toMatchObject([{ status: "Progressing", serviceName: "preview" }]);
});

test("a template whose containers declare no port runs without its Service", () => {
  const pods = {
    metadata: { labels: { app: "web" } },
    spec: { containers: [{ name: "web", image: "web:2" }] },
  };
  const portless = experiment({ templates: [template("canary", { service: {}, template: pods })] });
  const { writes, status } = outcome(observed(portless), START);
  expect([writes, status.phase]).toEqual([
    ["create ReplicaSet trial-canary", "patch Experiment trial"],
    "Pending",
  ]);
});

test("templates with the same pods get hashes that differ, and that no Rollout can have", () => {
  const twins = experiment({ templates: [template("baseline"), template("canary")] });
  const hashes = outcome(observed(twins), START).status.templateStatuses!.map(
    ({ podTemplateHash }) => podTemplateHash,
  );
  expect(new Set(hashes).size).toBe(2);
  for (const hash of hashes) expect(hash).toMatch(/[^4-9bcdf]/);
});

test("a set and a Service that another controller made are kept as they are", () => {
  const { writes, status } = outcome(
    observed(served, { sets: [set()], services: [service("older")] }),
    START,
  );
  expect(writes).toEqual(["patch Experiment trial"]);
  expect(status.templateStatuses).toMatchObject([
    { status: "Running", podTemplateHash: "foreign", serviceName: "older" },
  ]);
});

test("a set whose name is taken gets another", () => {
  const rejections = [{ kind: ReplicaSet, name: "trial-canary", occupant: stranger }];
  const { writes, status } = outcome(observed(experiment(), { rejections }), START);
  expect(writes).toContain("create ReplicaSet trial-canary-1");
  expect(status.templateStatuses).toMatchObject([{ collisionCount: 1 }]);
});

describe("a rejection", () => {
  const preview = { kind: Service, name: "preview" };

  test.each<[string, Rejection, string, RegExp]>([
    [
      "a rejected set",
      { kind: ReplicaSet, name: "trial-canary", message: "over quota" },
      "Error",
      /ReplicaSet.*over quota/,
    ],
    ["a rejected Service", { ...preview, message: "bad name" }, "Error", /Service preview.*bad name/],
    ["someone else's Service", { ...preview, occupant: stranger }, "Error", /already exists/],
    [
      "an earlier Experiment's Service",
      { ...preview, occupant: service("preview") },
      "Pending",
      /Waiting for the previous Service/,
    ],
  ])("like %s is named in the status", (_name, rejection, phase, message) => {
    const { status, drafts } = outcome(observed(served, { rejections: [rejection] }), START);
    expect(status).toMatchObject({ phase, message: expect.stringMatching(message) });
    expect(drafts(Service)).toEqual([]);
  });
});

test("a Service gets each port once, under a name of its own", () => {
  const containers = [
    {
      name: "a",
      ports: [
        { name: "http", containerPort: 80 },
        { containerPort: 53, protocol: "UDP" },
      ],
    },
    {
      name: "b",
      ports: [
        { name: "http", containerPort: 81 },
        { containerPort: 80, protocol: "TCP" },
      ],
    },
  ];
  expect(servicePorts({ spec: { containers } }).map(({ name }) => name)).toEqual([
    "http",
    "port-53-udp",
    "port-81-tcp",
  ]);
});
