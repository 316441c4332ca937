import { expect, test } from "@jest/globals";
import { EndpointSlice, isPodReady, Job, Pod, Service } from "@slipway/resources";
import { describeWithSandbox, eventually, type Namespace, shared } from "../support/index.ts";
import { containers, createPod, expectReadiness, query } from "./probes.ts";

const annotate = (namespace: Namespace, name: string, annotations: object) =>
  namespace.patch(Pod, name, { metadata: { annotations } });

describeWithSandbox("the simulated node", () => {
  test.concurrent(
    "runs a pod with one status write, lists it in its Service, and finishes its deletion",
    async () => {
      const namespace = await shared.namespace();
      await namespace.create(Service, {
        metadata: { name: "web" },
        spec: { selector: { app: "web" }, ports: [{ port: 80 }] },
      });
      await createPod(namespace, "a");
      await eventually(async () =>
        expect(await namespace.list(EndpointSlice)).toMatchObject([
          { endpoints: [{ conditions: { ready: true } }] },
        ]),
      );
      await namespace.kubectl(["delete", "pod", "a", "--timeout=20s"]);

      const writes = () =>
        shared
          .audit()
          .filter(
            ({ user, objectRef }) =>
              user.username === "simulated-node" && objectRef.namespace === namespace.name,
          )
          .map(({ verb, objectRef }) => objectRef.subresource ?? verb);
      await eventually(() => expect(writes()).toEqual(["binding", "status", "delete"]));
    },
  );

  test.concurrent(
    "follows sim-ready and sim-waiting-reason live, and reports a value that it ignores",
    async () => {
      const namespace = await shared.namespace();
      await createPod(namespace, "a", {
        "slipway/sim-waiting-reason": "ImagePullBackOff",
        "slipway/sim-ready": "false",
      });
      await namespace.expectToReach(Pod, "a", {
        status: {
          phase: "Pending",
          containerStatuses: [{ state: { waiting: { reason: "ImagePullBackOff" } } }],
        },
      });
      await annotate(namespace, "a", { "slipway/sim-waiting-reason": null });
      await expectReadiness(namespace, "a", false);
      await annotate(namespace, "a", { "slipway/sim-ready": "perhaps" });
      expect(isPodReady(await expectReadiness(namespace, "a", true))).toBe(true);
      await eventually(() => expect(shared.log("node")).toContain("perhaps"));
    },
  );

  test.concurrent("waits out sim-ready-after", async () => {
    const namespace = await shared.namespace();
    const before = Date.now();
    await createPod(namespace, "a", { "slipway/sim-ready-after": "2s" });
    await expectReadiness(namespace, "a", true);
    expect(Date.now() - before).toBeGreaterThanOrEqual(2000);
  });

  test.concurrent.each([
    [{}, { succeeded: 1 }],
    [{ "slipway/sim-exit-code": "3" }, { failed: 1 }],
  ])("ends a Job whose pod has the annotations %j with %j", async (annotations, status) => {
    const namespace = await shared.namespace();
    const template = { metadata: { annotations }, spec: { restartPolicy: "Never", containers } };
    await namespace.create(Job, { metadata: { name: "check" }, spec: { backoffLimit: 0, template } });
    await eventually(async () => expect(await namespace.get(Job, "check")).toMatchObject({ status }));
  });

  test.concurrent("shows Prometheus each pod's share of requests and its sim-error-rate", async () => {
    const namespace = await shared.namespace();
    await Promise.all([createPod(namespace, "a"), createPod(namespace, "b")]);
    const rate = (filter: string) =>
      `sum(rate(http_requests_total{namespace="${namespace.name}",${filter}}[5s]))`;
    const errorShare = () => query(shared, `${rate('code="500"')} / ${rate('app="web"')}`);

    await eventually(async () => expect(await errorShare()).toBe(0));
    await annotate(namespace, "b", { "slipway/sim-error-rate": "0.5" });
    await eventually(async () => expect(await errorShare()).toBeCloseTo(0.25));
  });
});
