import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { contextNamespace } from "./kubeconfig.ts";

const dir = mkdtempSync(join(tmpdir(), "slipway-kubeconfig-"));
afterAll(() => rmSync(dir, { recursive: true }));

function namespaceWith(...files: string[]) {
  const paths = files.map((text, index) => {
    writeFileSync(join(dir, `${index}`), text);
    return join(dir, `${index}`);
  });
  return contextNamespace({ KUBECONFIG: [join(dir, "absent"), ...paths].join(delimiter) });
}

const current = "current-context: prod\n";
const context = (namespace: string) => `contexts: [{ name: prod, context: { namespace: "${namespace}" } }]\n`;

test.each([
  ["no file", [], "default"],
  ["an empty file", [""], "default"],
  ["a context without a namespace", [current + context("")], "default"],
  ["a context with one", [current + context("shop")], "shop"],
  ["several files", [context("first"), current + context("second")], "first"],
])("the namespace from %s", (_name, files, namespace) => {
  expect(namespaceWith(...files)).toBe(namespace);
});

test("in a pod without a kubeconfig, the namespace is the pod's", () => {
  const env = { KUBECONFIG: join(dir, "absent"), KUBERNETES_SERVICE_HOST: "127.0.0.1", POD_NAMESPACE: "ci" };
  expect(contextNamespace(env)).toBe("ci");
});

test("a broken file is an error that does not quote it", () => {
  expect(() => namespaceWith("token: [hunter2")).toThrow(
    /^cannot read the kubeconfig \S+; fix it, or give --namespace$/,
  );
});
