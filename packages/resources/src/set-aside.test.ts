import { expect, test } from "@jest/globals";
import { AnalysisTemplate } from "./argo/kinds.ts";
import { published, trimmed } from "./kind.ts";
import { MAX_NESTING, nestingError, setAsideMessage } from "./set-aside.ts";
import { Pod } from "./workloads.ts";

const metadata = { namespace: "shop", name: "deep", uid: "1", resourceVersion: "1" };

/** The object is the first level, and `spec` the second. */
function template(levels: number, [open, close] = ['{"a":', "}"]) {
  const body = JSON.parse(`${open.repeat(levels - 2)}1${close.repeat(levels - 2)}`);
  return { kind: "AnalysisTemplate", metadata, spec: { body, kept: true } };
}

test("an object at the limit is used as it is", () => {
  expect(trimmed(AnalysisTemplate, template(MAX_NESTING))).toEqual(template(MAX_NESTING));
});

test.each([
  ["one level more", template(MAX_NESTING + 1), "spec.body.a.a"],
  ["6,000 maps", template(6000), "spec.body.a.a"],
  ["6,000 lists", template(6000, ["[", "]"]), "spec.body.0.0"],
])("%s sets an object aside, and the rest of it can travel", (_name, object, path) => {
  const copy = JSON.parse(JSON.stringify(published(AnalysisTemplate, object)));
  expect(copy).toMatchObject({ metadata, spec: { kept: true } });
  expect(setAsideMessage(copy)).toContain(
    `AnalysisTemplate "deep" is set aside: it is nested more than 256 levels deep, under ${path}`,
  );
  // Wherever a cut part is put, it must not be stored.
  expect(nestingError(copy.spec.body)).toBeDefined();
});

test("depth in a part that Slipway drops does no harm", () => {
  const pod = { metadata, spec: { containers: [], unknown: template(6000) } };
  expect(setAsideMessage(published(Pod, pod))).toBeUndefined();
});

test("an object that cannot be slimmed travels as its metadata, without what slimming hides", () => {
  const pod = {
    kind: "Pod",
    metadata: { ...metadata, annotations: { a: "hunter2" } },
    spec: { env: "hunter2" },
  };
  const copy = published(Pod, pod);
  expect([copy.metadata, setAsideMessage(copy)]).toEqual([metadata, expect.stringContaining("is set aside")]);
  expect(JSON.stringify(copy)).not.toContain("hunter2");
});
