// Follows explanations from one object to the next, down to the cause.
import type { ExplainResponse, Finding, Gap, Subject, WhyResponse } from "@slipway/api/why";

/** Returns an error message for a subject that cannot be read, and undefined for one that does not exist. */
export type Ask = (subject: Subject) => Promise<ExplainResponse | string | undefined>;

interface Branch {
  readonly chain: readonly Finding[];
  readonly gaps: readonly Gap[];
}

/** From least to most severe. */
const STATES = ["Settled", "Moving", "Waiting", "Stuck"];
const MAX_SUBJECTS = 50;
const MAX_REMEDIES = 4;

export async function trace(subject: Subject, ask: Ask): Promise<WhyResponse> {
  const visited = new Set<string>();

  async function follow(from: Subject): Promise<Branch> {
    const key = [from.kind, from.namespace, from.name].join("/");
    if (visited.has(key)) return { chain: [], gaps: [] };
    visited.add(key);
    const answer =
      visited.size > MAX_SUBJECTS ? `only ${MAX_SUBJECTS} objects are looked at` : await ask(from);
    if (answer === undefined) return { chain: [], gaps: [] };
    if (typeof answer === "string") return { chain: [], gaps: [{ subject: from, reason: answer }] };

    const branches = await Promise.all(answer.next.map(follow));
    const [worst] = branches
      .map(({ chain }) => chain)
      .filter((chain) => severityOf(chain) > 0)
      .toSorted((a, b) => severityOf(b) - severityOf(a));
    return { chain: [...answer.findings, ...(worst ?? [])], gaps: branches.flatMap(({ gaps }) => gaps) };
  }

  return summarize(await follow(subject));
}

function summarize({ chain, gaps }: Branch): WhyResponse {
  const remedies = chain.toReversed().flatMap((finding) => finding.remedies);
  const [last, gap] = [causeIn(chain), gaps[0]];
  const cause = last
    ? `${titleOf(last.subject)} ${last.message}`
    : gap && `${titleOf(gap.subject)} cannot be looked at: ${gap.reason}`;
  return {
    state: STATES[severityOf(chain)] ?? "",
    cause: cause?.replace(/\.?$/, ".") ?? "",
    chain: [...chain],
    remedies: remedies
      .filter(({ command }, index) => remedies.findIndex((each) => each.command === command) === index)
      .slice(0, MAX_REMEDIES),
    gaps: [...gaps],
  };
}

/** The cause is the deepest blocked object, and not one below it that is only in progress. */
function causeIn(chain: readonly Finding[]): Finding | undefined {
  return chain.findLast(({ state }) => state === "Stuck" || state === "Waiting") ?? chain.at(-1);
}

function severityOf(chain: readonly Finding[]): number {
  return Math.max(-1, ...chain.map(({ state }) => STATES.indexOf(state)));
}

function titleOf(subject: Subject | undefined): string {
  return `${subject?.kind} ${subject?.name}`;
}
