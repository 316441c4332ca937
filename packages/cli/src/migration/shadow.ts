import { ShadowServiceService } from "@slipway/api/shadow";
import type { Session } from "../session.ts";
import { print, serialised } from "../terminal/output.ts";
import { aligned, allPrintable, counted } from "../terminal/text.ts";

export async function shadow({ connection, format }: Session, namespace: string): Promise<void> {
  const answer = await connection.client(ShadowServiceService).listDifferences({ namespace });
  const { rollouts, since, differences } = allPrintable(answer);
  const unintended = differences.filter(({ deliberate }) => deliberate === "").length;
  if (unintended > 0) process.exitCode = 2;
  if (format) return print(serialised(answer, format));

  const rows = differences.map(({ began, ended, message, deliberate, ...rollout }) =>
    [
      timeOf(began),
      timeOf(ended) ?? "now",
      `${rollout.namespace}/${rollout.name}`,
      deliberate ? `${message} (on purpose: ${deliberate})` : message,
    ].map(String),
  );
  const table =
    rows.length > 0 ? [...aligned([["FROM", "UNTIL", "ROLLOUT", "DIFFERENCE"], ...rows]), ""] : [];
  const found = `${counted(differences.length, "difference")}, ${differences.length - unintended} of them on purpose`;
  await print(
    [...table, `${counted(rollouts, "Rollout")} planned since ${timeOf(since)}: ${found}.`].join("\n"),
  );
}

function timeOf(time: Date | undefined): string | undefined {
  return time?.toISOString().replace(/\.\d+/, "");
}
