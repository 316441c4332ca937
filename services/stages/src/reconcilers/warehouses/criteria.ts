import { messageOf } from "@slipway/async";
import { ExprError, Struct, toValue, type Value } from "@slipway/expr";
import type { DiscoveredArtifacts } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import { evaluateBare, freightFunctions } from "../../expressions/index.ts";
import { newestOf } from "./newest.ts";

/** Whether the newest artifacts may become Freight, or why that cannot be told. */
export type Verdict = boolean | { readonly error: string };

export const JUDGE_CRITERIA = defineTask(
  "evaluating the expression",
  ({
    expression,
    artifacts,
    now,
  }: {
    expression: string;
    artifacts: DiscoveredArtifacts;
    now: number;
  }): Verdict => {
    try {
      return meetsCriteria(expression, artifacts, now);
    } catch (error) {
      return { error: messageOf(error) };
    }
  },
);

function meetsCriteria(expression: string, artifacts: DiscoveredArtifacts, now: number): boolean {
  const functions = { ...freightFunctions([newestOf(artifacts)]) };

  /** A find has fields that Freight does not keep. */
  function extend(name: string, fieldsOf: (repoURL: Value | undefined) => object): void {
    const base = functions[name];
    if (base === undefined) return;
    functions[name] = {
      ...base,
      call(args, runtime) {
        const found = base.call(args, runtime);
        if (!(found instanceof Struct)) return found;
        const added = Object.entries(fieldsOf(found.fields.get("RepoURL")));
        return new Struct(
          Object.fromEntries([
            ["SubscriptionName", ""],
            ...found.fields,
            ...added.map(([key, data]) => [key, toValue(data)]),
          ]),
        );
      },
    };
  }
  extend("commitFrom", (url) => {
    const commit = artifacts.git?.find(({ repoURL }) => repoURL === url)?.commits?.[0];
    return { Subject: commit?.subject ?? "", CreatorDate: dateOf(commit?.creatorDate) };
  });
  extend("imageFrom", (url) => ({
    CreatedAt: dateOf(artifacts.images?.find(({ repoURL }) => repoURL === url)?.references?.[0]?.createdAt),
  }));

  const outcome = evaluateBare(expression, {}, { functions, now });
  if (typeof outcome !== "boolean")
    throw new ExprError(`expected true or false, not ${JSON.stringify(outcome)}`);
  return outcome;
}

function dateOf(time: string | undefined): Date | undefined {
  return time === undefined ? undefined : new Date(time);
}
