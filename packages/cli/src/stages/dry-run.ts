import type { DryRunResponse } from "@slipway/api/stages";
import type { RenderContext } from "../terminal/marks.ts";
import { printable } from "../terminal/text.ts";

/** A repository's files must not steer the terminal. Tabs and the ends of CRLF lines are harmless. */
const CONTROLS = /(?!\t|\r$)[\p{Cc}\p{Bidi_Control}]/gu;

export function renderDryRun(
  { promotion, stoppedBefore, diffs, partial }: DryRunResponse,
  { colours }: RenderContext,
): { diff: string[]; summary: string } {
  const colourOf = new Map([
    ["+", colours.green],
    ["-", colours.red],
    ["@", colours.cyan],
  ]);
  const diff = diffs.flatMap(({ repository, branch, patch, truncated }) => [
    colours.dim(printable(`# ${repository}${branch && `, branch ${branch}`}`)),
    ...patch
      .split("\n")
      .slice(0, -1)
      .map((line) => (colourOf.get(line.charAt(0)) ?? String)(line.replace(CONTROLS, "\ufffd"))),
    ...(truncated ? [colours.yellow("# The rest of this diff is left out, since it is too long.")] : []),
  ]);
  const next = promotion?.steps.find(({ alias }) => alias === stoppedBefore);
  const end = next ? `stopped before ${next.uses} (${next.alias})` : "ran every step";
  const nothing = diffs.length === 0 ? ", and found nothing to push" : "";
  const changes = partial ? ", so it cannot show what the later steps would commit" : nothing;
  return { diff, summary: printable(`The dry run ${end}${changes}. Nothing was changed.`) };
}
