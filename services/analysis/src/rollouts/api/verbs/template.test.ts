import { describe, expect, test } from "@jest/globals";
import { Deployment, PodTemplate, Rollout } from "@slipway/resources";
import { Status } from "nice-grpc";
import { object, replicaSet, rollout, template, withDeployment } from "../testing/builders.ts";
import { rightToChangeTemplate, setImages, undo } from "./template.ts";

const sets = [replicaSet(1), replicaSet(3), replicaSet(2)];
const running = (image: string, labels = {}) => ({
  rollout: rollout({}, { template: template(image, labels) }),
});
const containers = (image: string) => ({ spec: { containers: [{ name: "app", image }] } });
const failing = (code: Status) => expect.objectContaining({ code });

describe("undo", () => {
  test.each([
    ["goes to the revision before the current", running("web:3"), 0, containers("web:2")],
    ["goes to the revision named", running("web:3"), 1, containers("web:1")],
    ["goes to the newest when the current template has no set", running("web:4"), 0, containers("web:3")],
    [
      "removes what was added since",
      running("web:3", { tier: "gold" }),
      3,
      { metadata: { labels: { tier: null } } },
    ],
    ["does nothing for the current revision", running("web:3"), 3, undefined],
  ])("%s", (_name, subject, toRevision, change) => {
    const { patches } = undo(subject, { sets, toRevision, asked: subject });
    expect(patches.map(({ patch }) => patch)).toEqual(change ? [{ spec: { template: change } }] : []);
  });

  test.each([
    ["an unknown revision", { toRevision: 9 }, Status.NOT_FOUND],
    ["a Rollout without history", { sets: [replicaSet(3)] }, Status.FAILED_PRECONDITION],
    ["to undo a change that won the race", { asked: running("web:2") }, Status.FAILED_PRECONDITION],
  ])("rejects %s", (_name, request, code) => {
    const subject = running("web:3");
    expect(() => undo(subject, { sets, toRevision: 0, asked: subject, ...request })).toThrow(failing(code));
  });
});

describe("set image", () => {
  const [setup, app, proxy] = [
    { name: "setup", image: "old" },
    { name: "app", image: "old", unknownField: true },
    { name: "proxy", image: "old" },
  ];
  const subject = {
    rollout: rollout({}, { template: { spec: { initContainers: [setup], containers: [app, proxy] } } }),
  };
  const at = (container: object, image: string) => ({ ...container, image });
  const set = (target, images: object) => setImages(target, new Map(Object.entries(images))).patches;

  test.each([
    ["keeps the other containers and fields", { app: "new" }, { containers: [at(app, "new"), proxy] }],
    ["reaches init containers", { setup: "new" }, { initContainers: [at(setup, "new")] }],
    [
      "prefers a name to the wildcard",
      { proxy: "own", "*": "new" },
      { initContainers: [at(setup, "new")], containers: [at(app, "new"), at(proxy, "own")] },
    ],
    ["does nothing for the same image", { app: "old" }, undefined],
  ])("%s", (_name, images, spec) => {
    expect(set(subject, images).map(({ patch }) => patch)).toEqual(
      spec ? [{ spec: { template: { spec } } }] : [],
    );
  });

  test("rejects all of a request that names an unknown container", () => {
    expect(() => set(subject, { app: "new", db: "new" })).toThrow(failing(Status.NOT_FOUND));
  });

  const podTemplate = {
    rollout: rollout({}, { workloadRef: { kind: "PodTemplate", name: "base" } }),
    workload: { ...object("PodTemplate", "base"), template: template("web:2") },
  };
  test.each([
    [Rollout, "web", running("web:2"), { spec: { template: containers("new") } }],
    [Deployment, "base", withDeployment(), { spec: { template: containers("new") } }],
    [PodTemplate, "base", podTemplate, { template: containers("new") }],
  ])("patches, and needs the right to patch, what holds the template: $kind", (kind, name, target, patch) => {
    expect(set(target, { app: "new" })).toMatchObject([{ kind, object: { metadata: { name } }, patch }]);
    expect(rightToChangeTemplate(target.rollout)).toEqual({ verb: "patch", kind, namespace: "shop", name });
  });

  test("rejects a workloadRef that leads nowhere", () => {
    const { rollout: orphan } = withDeployment();
    expect(() => set({ rollout: orphan }, { app: "new" })).toThrow(failing(Status.FAILED_PRECONDITION));
  });
});
