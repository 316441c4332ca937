import { expect, test } from "@jest/globals";
import { AnalysisRun, controllerReference } from "@slipway/resources";
import { rolloutStemOf, stemsOf } from "@slipway/routers/pods";
import fc from "fast-check";
import { replicaSetDraft, serviceDraft } from "./experiments/children.ts";
import { experiment, observed, set, START, template } from "./experiments/testing/builders.ts";
import { afterPass, outcome } from "./experiments/testing/outcome.ts";
import { firstUsableName, stepIndexOf } from "./rollouts/analysis/naming.ts";
import { draftSet } from "./rollouts/sets/create.ts";
import { belongsTo } from "./rollouts/sets/ownership.ts";
import { canary } from "./rollouts/testing/manifests.ts";
import { jobNames } from "./runs/providers/job/identity.ts";

const options = {
  numRuns: Number(process.env.PROPERTY_RUNS ?? 300),
  seed: Number(process.env.PROPERTY_SEED ?? 1),
};

// Kubernetes' own rules.
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const HOSTNAME = /^(?=.{1,63}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const SERVICE = /^(?=.{1,63}$)[a-z]([-a-z0-9]*[a-z0-9])?$/;

const HASH = "5d4f8c7b9";
const pieces = fc.constantFrom("a", "web", "7", "a.b", "0.0.0", "a--b", "a-1", `a-${HASH}-2-0`);
const lengths = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.integer({ min: 225, max: 253 }));
const names = fc
  .tuple(fc.array(pieces, { minLength: 1, maxLength: 6 }), lengths)
  .map(([parts, length]) => "".padEnd(length, parts.join("")).replace(/[.-]$/, "z"));
/** Two names that differ only in their last character, which a cut would lose. */
const twins = names.map((name) => ["x", "y"].map((last) => name.slice(0, -1) + last));
const texts = fc.oneof(
  names,
  fc.constantFrom("Error Rate", "p99_latency", "-", "a..b", "a.-b", "错误率", "v1.2", "a/b"),
  fc.string({ minLength: 1 }),
);

/** Each made name obeys the rule, differs from the others, and is the plain one wherever that obeys it. */
function expectFitting(rule, made, plain) {
  expect(made.filter((name) => !rule.test(name))).toEqual([]);
  expect(made).toEqual(plain.map((name, index) => (rule.test(name) ? name : made[index])));
  expect(new Set(made).size).toBe(new Set(plain).size);
}

test("a Rollout's ReplicaSets are named validly, and lead back to it alone", () => {
  fc.assert(
    fc.property(twins, (pair) => {
      const rollouts = pair.map((name) => ({ metadata: { name, namespace: "ns" }, spec: canary() }));
      const sets = rollouts.map((rollout) => draftSet(rollout, []));
      const { labels } = sets[0].metadata;
      const plain = pair.map((name) => `${name}-${labels["rollouts-pod-template-hash"]}`);
      expectFitting(
        SUBDOMAIN,
        sets.map(({ metadata }) => metadata.name),
        plain,
      );

      const stem = rolloutStemOf({ metadata: { labels, ownerReferences: [controllerReference(sets[0])] } });
      expect(pair.map((name) => stemsOf(name).includes(stem))).toEqual([true, false]);
      expect(rollouts.map((rollout) => belongsTo(sets[0], rollout, undefined))).toEqual([true, false]);
    }),
    options,
  );
});

test("its runs and Experiments are, on every attempt, and an Experiment's name gives its step", () => {
  fc.assert(
    fc.property(twins, fc.nat(120), fc.constantFrom(".", "-"), (pair, step, separator) => {
      const [made, plain, parsed] = [[], [], []];
      for (const name of pair) {
        const update = { rollout: { metadata: { name } }, latest: { hash: HASH, number: 2 } };
        for (const attempt of ["", `${separator}1`, `${separator}2`]) {
          const metadata = firstUsableName(update, `-${step}`, separator, made, () => false);
          made.push({ metadata });
          plain.push(`${name}-${HASH}-2-${step}${attempt}`);
          if (separator === "-") parsed.push(stepIndexOf({ metadata }, update));
        }
      }
      expect(parsed.filter((index) => index !== step)).toEqual([]);
      expectFitting(
        SUBDOMAIN,
        made.map(({ metadata }) => metadata.name),
        plain,
      );
    }),
    options,
  );
});

const named = (name, spec) => ({ ...experiment(spec), metadata: { ...experiment().metadata, name } });

test("an Experiment's ReplicaSets and Services are, whatever its templates are called", () => {
  fc.assert(
    fc.property(
      twins,
      fc.array(texts, { minLength: 2, maxLength: 3 }),
      fc.nat(1),
      (pair, parts, collisions) => {
        const cases = pair.flatMap((name) => parts.map((part) => [named(name), template(part)]));
        const sets = cases.map(([parent, each]) => replicaSetDraft(parent, each, collisions));
        const plain = cases.map(
          ([{ metadata }, { name }]) => `${metadata.name}-${name}${collisions ? "-1" : ""}`,
        );
        const services = cases.map(([parent, each], index) => serviceDraft(parent, each, sets[index]));
        expectFitting(
          SUBDOMAIN,
          sets.map(({ metadata }) => metadata.name),
          plain,
        );
        expectFitting(
          SERVICE,
          services.map(({ metadata }) => metadata.name),
          plain,
        );
      },
    ),
    options,
  );
});

test("its runs are, also when a name is taken", () => {
  fc.assert(
    fc.property(names, texts, (name, analysis) => {
      let state = observed(named(name, { analyses: [{ name: analysis, templateName: "errors" }] }), {
        sets: [set()],
      });
      const made = [];
      while (made.length < 3) {
        state = { ...afterPass(state, START), rejections: [] };
        made.push(outcome(state, START).drafts(AnalysisRun)[0].metadata.name);
        state = { ...state, rejections: [{ kind: AnalysisRun, name: made.at(-1), occupant: set() }] };
      }
      expectFitting(
        SUBDOMAIN,
        made,
        ["", ".1", ".2"].map((count) => `${name}-${analysis}${count}`),
      );
    }),
    { ...options, numRuns: Math.ceil(options.numRuns / 3) },
  );
});

test("a metric's Jobs are, and an Indexed Job's pods get valid hostnames", () => {
  const uid = "0b0e8a1c-3f5d-4c7e-9a2b-6d8f0e1a2b3c";
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 100_000 }), (metric, ordinal) => {
      const made = jobNames(uid, metric, ordinal, {});
      const plain = `${uid}.${metric}.${ordinal}`;
      expect(made[0] === plain).toBe(plain.length <= 63 && SUBDOMAIN.test(plain));
      for (const name of made)
        expect([name, name.length <= 63]).toEqual([expect.stringMatching(SUBDOMAIN), true]);
      expect(made[1]).not.toBe(jobNames(uid, `${metric}x`, ordinal, {})[1]);
      for (const name of jobNames(uid, metric, ordinal, { completionMode: "Indexed", completions: 1000 }))
        expect(`${name}-999`).toMatch(HOSTNAME);
    }),
    options,
  );
});
