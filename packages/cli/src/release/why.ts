import { type Subject, type WhyResponse, WhyServiceService } from "@slipway/api/why";
import { showOnce } from "../display.ts";
import type { Session } from "../session.ts";
import { marked, type RenderContext } from "../terminal/marks.ts";
import { aligned, allPrintable } from "../terminal/text.ts";

export async function why(
  { connection, namespace, format }: Session,
  kind: string,
  name: string,
): Promise<void> {
  const answer = await connection.client(WhyServiceService).why({ subject: { kind, namespace, name } });
  await showOnce(
    answer,
    ({ value }, _size, context) => linesOf(allPrintable(value), namespace, context),
    format,
  );
  if (answer.chain.length === 0) process.exitCode = 1;
}

export function linesOf(
  { cause, chain, remedies, gaps }: WhyResponse,
  namespace: string,
  context: RenderContext,
): string[] {
  const { bold, dim, yellow } = context.colours;
  const titleOf = (subject: Subject | undefined): string =>
    `${subject?.kind} ${subject?.namespace && subject.namespace !== namespace ? `${subject.namespace}/` : ""}${subject?.name}`;
  const links = chain.map(({ subject, state, message }, depth) => {
    const branch = depth === 0 ? "" : `${"   ".repeat(depth - 1)}${dim("└─")} `;
    return `${branch}${marked(state, titleOf(subject), context)} ${message}`;
  });
  const unseen = gaps.map(({ subject, reason }) => `${yellow("Not seen:")} ${titleOf(subject)}: ${reason}`);
  const commands = aligned(remedies.map(({ command, effect }) => [`  ${command}`, dim(`# ${effect}`)]));

  const blocks = [
    [bold(cause)],
    chain.length > 1 ? links : [],
    chain.length > 0 ? unseen : [],
    commands.length > 0 ? ["To move on:", ...commands] : [],
  ];
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index === 0 ? block : ["", ...block]));
}
