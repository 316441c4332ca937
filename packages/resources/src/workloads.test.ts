import { expect, test } from "@jest/globals";
import { POD_HASH_LABEL } from "./argo/names.ts";
import { published } from "./kind.ts";
import { Deployment, Job, Pod, PodTemplate, ReplicaSet } from "./workloads.ts";

const SECRET = "hunter2";
const annotations = { "kapp.k14s.io/original": SECRET, "kubernetes.io/change-cause": SECRET };
const container = {
  name: "app",
  image: "app:1",
  env: [{ name: "PASSWORD", value: SECRET }],
  command: [SECRET],
  args: [SECRET],
  readinessProbe: { httpGet: { httpHeaders: [{ name: "Authorization", value: SECRET }] } },
};
const template = {
  metadata: { annotations },
  spec: { containers: [container], initContainers: [container] },
};
const metadata = { name: "web", generation: 7, labels: { app: "web" } };
const workload = { metadata: { ...metadata, annotations }, spec: { replicas: 2, template } };
const ownedBy = (apiVersion, kind) => ({
  ...workload,
  metadata: { ...workload.metadata, ownerReferences: [{ apiVersion, kind, controller: true }] },
});
const pod = {
  ...workload,
  spec: template.spec,
  status: {
    containerStatuses: [{ state: { terminated: { exitCode: 1, message: SECRET } } }],
    initContainerStatuses: [{ state: { waiting: { reason: "RunContainerError", message: SECRET } } }],
  },
};

test.each([
  ["a Deployment", Deployment, workload],
  ["a Deployment's ReplicaSet", ReplicaSet, ownedBy("apps/v1", "Deployment")],
  ["the ReplicaSet of another group's Rollout", ReplicaSet, ownedBy("rollouts.kruise.io/v1", "Rollout")],
  ["a ReplicaSet with no owner", ReplicaSet, workload],
  ["a PodTemplate", PodTemplate, { metadata: workload.metadata, template }],
  ["a Job", Job, workload],
  ["a pod", Pod, pod],
])("%s is published with its generation and labels, and no password", (_name, kind, object) => {
  const once = published(kind, object);
  expect(JSON.stringify(once)).not.toContain(SECRET);
  expect(once.metadata).toMatchObject(metadata);
  expect(published(kind, once)).toEqual(once);
});

test.each(["Rollout", "Experiment"])("the ReplicaSet of a %s is published whole", (kind) => {
  const set = ownedBy("argoproj.io/v1alpha1", kind);
  expect(published(ReplicaSet, set)).toEqual(set);
});

test("a Rollout's pod keeps the annotations and messages that its controller reads", () => {
  const labels = { [POD_HASH_LABEL]: "abc" };
  expect(published(Pod, { ...pod, metadata: { labels, annotations } })).toMatchObject({
    metadata: { annotations },
    status: pod.status,
  });
});
