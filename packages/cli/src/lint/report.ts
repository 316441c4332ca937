import { type Colours, counted, printable } from "../terminal/text.ts";
import type { LocatedFinding } from "./check.ts";

export interface Report {
  /** How many objects of Slipway's kinds were checked. */
  readonly objects: number;
  /** How many of them have no error. */
  readonly sound: number;
  readonly findings: readonly LocatedFinding[];
}

const TINTS = { fault: "red", warning: "yellow", note: "dim" } as const;

export function linesOf({ objects, sound, findings }: Report, isLive: boolean, colours: Colours): string[] {
  const lines = findings.map((finding) => lineOf(finding, colours));
  const count = (severity: LocatedFinding["severity"]): string =>
    counted(findings.filter((each) => each.severity === severity).length, severity);
  const summary = `${counted(objects, "object")} checked: ${count("fault")}, ${count("warning")}.`;
  return [
    ...lines,
    isLive ? `${summary} ${sound} can move to Slipway as they are, and ${objects - sound} cannot.` : summary,
  ];
}

/** In the form `file:line: …`, which editors and CI systems link. */
export function lineOf(
  { file, line, kind, namespace, name, severity, field, message }: LocatedFinding,
  colours?: Colours,
): string {
  const place = file === undefined ? namespace : `${file}:${line}`;
  const what = [kind && [kind, name].filter(Boolean).join("/"), field, message].filter(Boolean).join(": ");
  return [
    ...(place ? [printable(place)] : []),
    colours?.[TINTS[severity]](severity) ?? severity,
    printable(what),
  ].join(": ");
}
