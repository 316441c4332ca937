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

interface StateProps {
  readonly state: string;
  /** By default, the state. */
  readonly label?: string;
  readonly size?: "sm" | "md" | "lg";
}

export function State({ state, label = state, size = "md" }: StateProps): ReactNode {
  const { glyph, colour } = styleOf(state);
  return (
    <Badge color={colour} size={size} leftSection={<span aria-hidden>{glyph}</span>}>
      {label}
    </Badge>
  );
}
