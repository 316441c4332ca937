import { afterAll, expect, test } from "@jest/globals";
import { UpgradeServiceService } from "@slipway/api/ibu";
import { DEFAULT_NAMESPACE, ImageBasedUpgrade } from "@slipway/resources";
import { Status } from "nice-grpc";
import { connect } from "../support/grpc.ts";
import { describeWithSandbox, shared, slipway } from "../support/index.ts";

describeWithSandbox("the ibu service with no host", () => {
  const ibu = (...args) => slipway(["ibu", ...args], { env: shared.env });

  test("says that it has none, takes no request, and has written nothing", async () => {
    const says = expect.stringContaining("no ostree host is configured");
    expect(await ibu("status")).toMatchObject({ code: 0, stdout: says });
    expect(await ibu("stage", "Prep")).toMatchObject({ code: 1, stderr: says });
    const [preflight, release] = await Promise.all([ibu("preflight", "-o", "json"), ibu("release", "a")]);
    expect([preflight.code, JSON.parse(preflight.stdout)]).toEqual([
      1,
      { upgradable: false, problems: [says] },
    ]);
    expect(release).toMatchObject({ code: 1, stderr: says });
    const account = `system:serviceaccount:${DEFAULT_NAMESPACE}:slipway-ibu`;
    const writes = shared
      .audit()
      .filter(({ user, objectRef }) => user.username === account && !objectRef.resource.endsWith("reviews"));
    expect(writes).toEqual([]);
  });

  test("serves only a user who has the matching right", async () => {
    const namespace = await shared.namespace();
    const token = (await namespace.kubectl(["create", "token", "default"])).trim();
    const api = connect(shared, token).client(UpgradeServiceService);
    const denied = { code: Status.PERMISSION_DENIED };
    await expect(api.getUpgrade({})).rejects.toMatchObject(denied);
    await expect(api.watchUpgrade({})[Symbol.asyncIterator]().next()).rejects.toMatchObject(denied);
    await expect(api.setStage({ stage: "Prep", version: "", image: "" })).rejects.toMatchObject(denied);
    await expect(api.preflight({})).rejects.toMatchObject(denied);
  });
});

describeWithSandbox("the ImageBasedUpgrade CRD", () => {
  const ref = { name: "upgrade" };
  const setSpec = (spec) => shared.client.patch(ImageBasedUpgrade, ref, { spec });
  const setStatus = (idle, validNextStages) => {
    const condition = {
      type: "Idle",
      status: idle,
      reason: "Any",
      message: "",
      lastTransitionTime: "2026-01-01T00:00:00Z",
    };
    const status = { conditions: [condition], validNextStages };
    return shared.client.patch(ImageBasedUpgrade, ref, { status }, { subresource: "status" });
  };
  afterAll(() => shared.client.delete(ImageBasedUpgrade, ref));

  test.each([
    ["other", {}, "ibu is a singleton, metadata.name must be 'upgrade'"],
    ["upgrade", { stage: "Done" }, "Unsupported value"],
    ["upgrade", { seedImageRef: { image: "two words" } }, "should match"],
    ["upgrade", { extraManifests: [{ name: "a" }] }, "namespace: Required"],
    ["upgrade", { autoRollbackOnFailure: { initMonitorTimeoutSeconds: -1 } }, "greater than or equal to 0"],
  ])("refuses %s with %j", async (name, spec, message) => {
    await expect(shared.client.create(ImageBasedUpgrade, { metadata: { name }, spec })).rejects.toThrow(
      message,
    );
  });

  test("allows only the next stages, and fixes the spec while one is in progress", async () => {
    await shared.client.create(ImageBasedUpgrade, { metadata: ref, spec: { stage: "Upgrade" } });
    await setSpec({ stage: "Idle" });
    await setStatus("True", ["Prep"]);
    await expect(setSpec({ stage: "Upgrade" })).rejects.toThrow("the stage transition is not permitted");
    await setSpec({ stage: "Prep", seedImageRef: { version: "2.0.0" } });

    await setStatus("False", null);
    await expect(setSpec({ stage: "Idle" })).rejects.toThrow("the stage transition is not permitted");
    await expect(setSpec({ stage: null })).rejects.toThrow("the stage transition is not permitted");
    const maps = [{ namespace: "a", name: "b" }];
    for (const [field, value] of [
      ["seedImageRef", { version: "3.0.0" }],
      ["seedImageRef", null],
      ["extraManifests", maps],
      ["oadpContent", maps],
      ["autoRollbackOnFailure", {}],
    ])
      await expect(setSpec({ [field]: value })).rejects.toThrow(
        `can not change spec.${field} while ibu is in progress`,
      );

    await setStatus("False", ["Idle"]);
    await setSpec({ stage: "Idle", seedImageRef: null });
    expect(await shared.kubectl(["get", "ibu"])).toMatch(
      /DESIRED STAGE +STATE +DETAILS\nupgrade +\w+ +Idle +Any/,
    );
    const annotations = { "slipway/running-version": "1.0.0", "slipway/last-upgrade": "{}" };
    await shared.client.patch(ImageBasedUpgrade, ref, { metadata: { annotations } });
    expect(await shared.kubectl(["get", "ibu", "-owide"])).toMatch(/RUNNING +LAST UPGRADE\n.* 1\.0\.0 +\{\}/);
  });
});
