import type { Promotion } from "@slipway/resources";
import { APP } from "../manifests.ts";
import { measurementsOf } from "../snapshot.ts";
import { type Line, measured, serving, type Tone } from "../lines.ts";
import type { Snapshot, StageSnapshot } from "./snapshot.ts";

/** Causes come before their effects, in case several lines are printed at once. */
export function linesOf({ version, freight, stages }: Snapshot): Line[] {
  const found = `the Warehouse has made Freight ${freight?.alias} of ${APP}:${version}`;
  return [
    ...(freight?.alias ? [{ key: "freight", topic: "freight", text: found, tone: "plain" } as const] : []),
    ...stages.flatMap((each) =>
      linesAt(each, version).map((line) => ({
        ...line,
        key: `${each.stage} ${line.key}`,
        topic: each.stage,
      })),
    ),
  ];
}

function linesAt(each: StageSnapshot, version: string): Omit<Line, "topic">[] {
  const { promotion, verificationPhase, pods } = each;
  const once = (happened: unknown, text: string, tone: Tone = "plain"): Omit<Line, "topic">[] =>
    happened ? [{ key: `${version} ${text}`, text, tone }] : [];
  const { commit = "", branch } = pushed(promotion);
  return [
    ...once(promotion, `promoting ${version}`),
    ...once(commit, `committed ${commit.slice(0, 7)} to the branch ${branch}`),
    ...once(promotion?.status?.phase === "Succeeded", "the Argo CD stand-in has synced it"),
    ...serving(pods),
    ...measurementsOf(each).map((measurement) => measured(measurement.metric, measurement)),
    ...once(verificationPhase === "Successful", `${version} is verified`, "good"),
    ...once(verificationPhase === "Failed", `${version} has failed its verification`, "bad"),
  ];
}

function pushed(promotion: Promotion | undefined): { readonly commit?: string; readonly branch?: string } {
  return promotion?.status?.state?.["release::push"] ?? {};
}
