import { describe, expect, test } from "@jest/globals";
import type { AnalysisTemplate, AnalysisTemplateSpec, Argument, TemplateRef } from "@slipway/resources";
import { metric } from "../runs/testing/builders.ts";
import { loadTemplates, type MergeRequest, mergeTemplates, TemplateError, type Templates } from "./index.ts";

type Specs = Record<string, AnalysisTemplateSpec>;

const local = (templateName: string): TemplateRef => ({ templateName });
const shared = (templateName: string): TemplateRef => ({ templateName, clusterScope: true });
const measuring = (name: string, ...templates: TemplateRef[]) => ({ metrics: [metric({ name })], templates });
const fromSecret = { secretKeyRef: { name: "api", key: "token" } };

function available(namespaced: Specs, cluster: Specs = {}): Templates {
  const byName = (specs: Specs) =>
    new Map(Object.entries(specs).map(([name, spec]) => [name, { spec } as AnalysisTemplate]));
  return { namespaced: byName(namespaced), cluster: byName(cluster) };
}

function merge(specs: Specs, request: Partial<MergeRequest> = {}) {
  return mergeTemplates({ templates: Object.keys(specs).map(local), args: [], ...request }, available(specs));
}

describe("mergeTemplates", () => {
  test.each<[string, TemplateRef[], Templates, string[]]>([
    [
      "walks depth first, a parent before its children",
      [local("a"), local("c")],
      available({ a: measuring("a", local("b")), b: measuring("b"), c: measuring("c") }),
      ["a", "b", "c"],
    ],
    [
      "puts cluster templates last, and looks for their plain references in the namespace",
      [shared("a"), local("b")],
      available({ a: measuring("local a"), b: measuring("b") }, { a: measuring("shared a", local("a")) }),
      ["local a", "b", "shared a"],
    ],
    [
      "enters each template of a cycle once",
      [local("a"), local("b")],
      available({ a: measuring("a", local("b")), b: measuring("b", local("a")) }),
      ["a", "b"],
    ],
  ])("%s", (_name, templates, stock, expected) => {
    expect(mergeTemplates({ templates, args: [] }, stock).metrics.map(({ name }) => name)).toEqual(expected);
  });

  test.each<[string, Argument[], Argument[], Argument[], Argument[]]>([
    [
      "a later value fills a declaration, at its first position",
      [{ name: "x" }, { name: "y", value: "1" }],
      [{ name: "x", value: "2" }],
      [],
      [
        { name: "x", value: "2" },
        { name: "y", value: "1" },
      ],
    ],
    [
      "an empty value is a value",
      [{ name: "x", value: "" }],
      [{ name: "x" }],
      [],
      [{ name: "x", value: "" }],
    ],
    [
      "the caller overrides a default, and its undeclared args are dropped",
      [{ name: "x", value: "1" }],
      [{ name: "x", value: "1" }],
      [
        { name: "x", value: "2" },
        { name: "other", value: "3" },
      ],
      [{ name: "x", value: "2" }],
    ],
    [
      "the caller may name a Secret",
      [{ name: "x" }],
      [],
      [{ name: "x", valueFrom: fromSecret }],
      [{ name: "x", valueFrom: fromSecret }],
    ],
  ])("args: %s", (_name, first, second, args, expected) => {
    expect(merge({ a: { args: first }, b: { args: second } }, { args }).args).toEqual(expected);
  });

  test("puts the caller's rules first, and leaves out empty lists", () => {
    const spec = merge({ a: { dryRun: [{ metricName: "a" }] } }, { dryRun: [{ metricName: "b" }] });
    expect(spec).toStrictEqual({ metrics: [], dryRun: [{ metricName: "b" }, { metricName: "a" }] });
  });

  const rule = { metricName: "a.*", limit: 3 };
  test.each<[string, Specs, Partial<MergeRequest>]>([
    ["AnalysisTemplate 'gone' not found", { a: measuring("a", local("gone")) }, {}],
    ["ClusterAnalysisTemplate 'a' not found", { a: {} }, { templates: [shared("a")] }],
    ["two metrics have the same name 'm'", { a: measuring("m"), b: measuring("m") }, {}],
    [
      "Argument `x` specified multiple times with different values: '1', '2'",
      { a: { args: [{ name: "x", value: "1" }] }, b: { args: [{ name: "x", value: "2" }] } },
      { args: [{ name: "x", value: "3" }] },
    ],
    ["args.x was not resolved", { a: { args: [{ name: "x" }] } }, {}],
    ["two Dry-Run metric rules have the same name 'a.*'", { a: { dryRun: [rule] } }, { dryRun: [rule] }],
    [
      "two Measurement Retention metric rules have the same name 'a.*'",
      { a: { measurementRetention: [rule] } },
      { measurementRetention: [rule] },
    ],
  ])("rejects: %s", (message, specs, request) => {
    expect(() => merge(specs, request)).toThrow(new TemplateError(message));
    expect(() => merge(specs, request)).toThrow(TemplateError);
  });
});

test("loadTemplates fetches each reachable template once, and leaves out the missing", async () => {
  const stock = available(
    { a: measuring("a", shared("a"), local("gone")), unused: {} },
    { a: measuring("b", local("a"), local("gone")) },
  );
  const asked: string[] = [];
  const loaded = await loadTemplates([local("a"), local("a")], async (name, clusterScope) => {
    asked.push(`${clusterScope ? "cluster" : "namespaced"} ${name}`);
    return (clusterScope ? stock.cluster : stock.namespaced).get(name);
  });
  expect(asked).toEqual(["namespaced a", "cluster a", "namespaced gone"]);
  expect([[...loaded.namespaced.keys()], [...loaded.cluster.keys()]]).toEqual([["a"], ["a"]]);
});
