import { Badge } from "@mantine/core";
import type { ReactNode } from "react";

/** Each state has a glyph as well as a colour, for colour-blind users. */
const STYLES = [
  {
    glyph: "✓",
    colour: "teal",
    states: ["Healthy", "Successful", "Succeeded", "Settled", "Verified", "Ready"],
  },
  { glyph: "●", colour: "blue", states: ["Progressing", "Running", "Moving", "Promoting", "Verifying"] },
  { glyph: "‖", colour: "orange", states: ["Paused", "Waiting", "Inconclusive"] },
  { glyph: "»", colour: "orange", states: ["Waived"] },
  {
    glyph: "✗",
    colour: "red",
    states: ["Degraded", "Unhealthy", "Failed", "Error", "Errored", "Aborted", "Refused", "Stuck"],
  },
];

export function styleOf(state: string): { glyph: string; colour: string } {
  return STYLES.find(({ states }) => states.includes(state)) ?? { glyph: "○", colour: "gray" };
}

export function State({ state, size = "md" }: { state: string; size?: "sm" | "md" | "lg" }): ReactNode {
  const { glyph, colour } = styleOf(state);
  return (
    <Badge color={colour} size={size} leftSection={<span aria-hidden>{glyph}</span>}>
      {state}
    </Badge>
  );
}
