import type { Colours } from "./text.ts";

export interface RenderContext {
  readonly colours: Colours;
  readonly now: number;
}

type Mark = readonly [glyph: string, colour: "green" | "red" | "yellow" | "cyan" | "dim"];

const WAITING: Mark = ["○", "dim"];

/**
 * Each state has a glyph as well as a colour, for pipes and for eyes that cannot tell red from green.
 * None is an emoji, whose width terminals disagree on.
 */
const MARKS = new Map<string, Mark>([
  ["Healthy", ["✓", "green"]],
  ["Successful", ["✓", "green"]],
  ["Succeeded", ["✓", "green"]],
  ["Verified", ["✓", "green"]],
  ["Replaced", ["»", "yellow"]],
  ["Progressing", ["●", "cyan"]],
  ["Running", ["●", "cyan"]],
  ["Paused", ["‖", "yellow"]],
  ["Inconclusive", ["?", "yellow"]],
  ["Waived", ["»", "yellow"]],
  ["Error", ["!", "red"]],
  ["Degraded", ["✗", "red"]],
  ["Unhealthy", ["✗", "red"]],
  ["Errored", ["!", "red"]],
  ["Aborted", ["✗", "yellow"]],
  ["Failed", ["✗", "red"]],
  ["Settled", ["✓", "green"]],
  ["Moving", ["●", "cyan"]],
  ["Waiting", ["‖", "yellow"]],
  ["Stuck", ["✗", "red"]],
]);

export function tinted(phase: string, text: string, { colours }: Pick<RenderContext, "colours">): string {
  const [, colour] = MARKS.get(phase) ?? WAITING;
  return colours[colour](text);
}

/** The phase's glyph and the text, in the phase's colour. */
export function marked(phase: string, text: string, context: RenderContext): string {
  const [glyph] = MARKS.get(phase) ?? WAITING;
  return tinted(phase, `${glyph} ${text}`.trimEnd(), context);
}
