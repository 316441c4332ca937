import { expect, test } from "@jest/globals";
import { z } from "zod";
import { ibuSettings } from "../settings.ts";
import { jobManifest } from "./job-manifests.ts";

const PLACEMENT = { namespace: "home", nodeName: "node", prepStartedAt: "now" };

function podOf(sysroot, settings = {}) {
  const hostConfig = { sysroot, containerStorage: { path: "/var/lib/containers" } };
  return jobManifest("precache", { hostConfig, image: "slipway", ...settings }, PLACEMENT).spec.template.spec;
}

test.each([
  ["/", ["/sysroot", "/ostree", "/boot"]],
  ["/mnt/disk", ["/mnt/disk"]],
])("a Job on the sysroot %s mounts %j, without propagation", (sysroot, paths) => {
  const { containers, volumes } = podOf(sysroot);
  expect(containers[0].volumeMounts).toEqual(
    paths.map((mountPath) => ({ name: expect.any(String), mountPath })),
  );
  expect(volumes.map(({ hostPath }) => hostPath.path)).toEqual(paths);
});

test.each([
  [undefined, undefined],
  ["a, b", [{ name: "a" }, { name: "b" }]],
])("with the pull Secrets %j, a Job has %j", (setting, expected) => {
  const imagePullSecrets = z.parse(ibuSettings.jobImagePullSecrets, setting);
  const pod = podOf("/", { imagePullSecrets, imagePullPolicy: "Never" });
  expect([pod.imagePullSecrets, pod.containers[0].imagePullPolicy]).toEqual([expected, "Never"]);
});
