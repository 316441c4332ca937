import { timestamp } from "@slipway/resources";

export const REVISION = "a1b2c3d4".repeat(5);
export const NEXT_REVISION = "e5f6a7b8".repeat(5);

/** `status.operationState` as Argo CD writes it. */
export function operationState(phase, { startedAt, finishedAt = startedAt, revision = REVISION, resources }) {
  const revisions = Array.isArray(revision) ? { revisions: revision } : { revision };
  return {
    phase,
    operation: { sync: revisions },
    startedAt: timestamp(startedAt),
    ...(phase !== "Running" && {
      finishedAt: timestamp(finishedAt),
      syncResult: { ...revisions, resources },
    }),
  };
}

/** A merged pull request of the stand-in's, with no git history behind it. */
export function mergedPull(repository, files, commit = REVISION) {
  repository.pulls.push({ id: repository.pulls.length + 1, state: "merged", commit, files, comments: [] });
  return repository.pulls.at(-1);
}

export const statesOf = ({ statuses }) => statuses.map(({ state }) => state);

/** Without the hidden mark. */
export const bodiesOf = (comments) =>
  comments.map(({ body }) => body.replace(/\n\n<!-- slipway [\w.]+ -->$/, ""));

/** Such as `Syncing` or `Healthy`. */
export const headlinesOf = ({ comments }) => comments.map(({ body }) => /: (\w+)/.exec(body)[1]);
