import { test } from "@jest/globals";
import { useForbiddenHosts } from "@slipway/http/testing/forbidden";
import { STEPS } from "./index.ts";
import { runStep } from "./testing/run-step.ts";
import { workspaceWith } from "./workspace/testing/tree.ts";

const expectRefused = useForbiddenHosts("loopback");

async function failureOf(uses, config, files = {}) {
  const workspace = await workspaceWith(files);
  return runStep(STEPS.get(uses), config, { workspace }).catch((error) => error.message);
}

const building = (url) =>
  failureOf(
    "kustomize-build",
    { path: ".", outPath: "out" },
    { "kustomization.yaml": `resources: ["${url}"]` },
  );

test.each([
  ["http-download", (host) => failureOf("http-download", { url: `http://${host}`, outPath: "a" })],
  ["oci-download", (host) => failureOf("oci-download", { imageRef: `${host}/a:1`, outPath: "a" })],
  ["oci-push", (host) => failureOf("oci-push", { srcRef: `${host}/a:1`, destRef: `${host}/a:2` })],
  ["a remote file", (host) => building(`http://${host}/a.yaml`)],
  ["a remote base", (host) => building(`http://${host}/a/b//c`)],
])("%s does not reach a forbidden address", (_name, attempt) => expectRefused(attempt));
