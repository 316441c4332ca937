import { undefinedIfMissing } from "../../../clients/hosting/errors.ts";
import type { GitHub } from "../../../clients/github/client.ts";
import { commentBody } from "./comment-body.ts";
import { isUnder } from "../commits.ts";
import { isFinal } from "./connection.ts";
import type { CommentReport, Commit } from "../state.ts";
import { commentCreated, failed } from "../events.ts";
import type { PostContext } from "./post-status.ts";

const PULL_COMMENTS = "/repos/{owner}/{repo}/issues/{issue_number}/comments";
const COMMIT_COMMENTS = "/repos/{owner}/{repo}/commits/{commit_sha}/comments";
const per_page = 100;

/** A pull request or a commit. */
interface Thread {
  readonly name: string;
  comments(): Promise<readonly { readonly body?: string }[]>;
  add(body: string): Promise<unknown>;
}

/**
 * Safe to repeat: each comment carries a hidden marker, which is looked for first.
 * A thread that rejects it, such as a locked pull request, does not stop the others.
 */
export async function postComment(
  report: CommentReport,
  context: PostContext,
  commitComments: boolean,
): Promise<"done" | "rejected"> {
  const { github, recordEvent } = context;
  let rejections = 0;
  function noteRejection(error: unknown): undefined {
    if (!isFinal(error)) throw error;
    rejections++;
    recordEvent(failed(report, error.message));
  }

  async function comment(thread: Thread, body: string, marker: string): Promise<void> {
    const earlier = await thread.comments().catch(undefinedIfMissing);
    if (earlier?.some((each) => each.body?.includes(marker))) return;
    await thread.add(`${body}\n\n${marker}`);
    recordEvent(commentCreated(report, thread.name));
  }

  for (const [index, commit] of report.commits.entries()) {
    const pulls = await relatedPulls(commit, github).catch(noteRejection);
    const threads = pulls?.length === 0 && commitComments ? [commitThread(commit, github)] : (pulls ?? []);
    const body = commentBody(report, commit.revision, context);
    for (const thread of threads)
      await comment(thread, body, `<!-- slipway ${report.id}.${index} -->`).catch(noteRejection);
  }
  return rejections > 0 ? "rejected" : "done";
}

async function relatedPulls({ owner, repo, revision, paths }: Commit, github: GitHub): Promise<Thread[]> {
  const pulls = await github.paginate("GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls", {
    owner,
    repo,
    commit_sha: revision,
    per_page,
  });

  async function isRelated(pull_number: number): Promise<boolean> {
    const fields = { owner, repo, pull_number, per_page };
    const pages = github.paginate.iterator("GET /repos/{owner}/{repo}/pulls/{pull_number}/files", fields);
    for await (const { data } of pages) {
      const files = data.flatMap(({ filename, previous_filename }) => [
        filename,
        previous_filename ?? filename,
      ]);
      if (files.some((file) => isUnder(file, paths))) return true;
    }
    return false;
  }

  const threads: Thread[] = [];
  for (const { number } of pulls) {
    if (!(await isRelated(number))) continue;
    const here = { owner, repo, issue_number: number };
    threads.push({
      name: `${owner}/${repo}#${number}`,
      comments: () => github.paginate(`GET ${PULL_COMMENTS}`, { ...here, per_page }),
      add: (body) => github.request(`POST ${PULL_COMMENTS}`, { ...here, body }),
    });
  }
  return threads;
}

function commitThread({ owner, repo, revision }: Commit, github: GitHub): Thread {
  const here = { owner, repo, commit_sha: revision };
  return {
    name: `${owner}/${repo}@${revision}`,
    comments: () => github.paginate(`GET ${COMMIT_COMMENTS}`, { ...here, per_page }),
    add: (body) => github.request(`POST ${COMMIT_COMMENTS}`, { ...here, body }),
  };
}
