import { undefinedIfMissing } from "../../clients/hosting/errors.ts";
import type { GitHub } from "../../clients/github/client.ts";
import { commentBody } from "./comment-body.ts";
import { isUnder } from "./commits.ts";
import { isFinal } from "./connection.ts";
import type { CommentReport, Commit } from "./ledger.ts";
import { commentCreated, failed } from "./notices.ts";
import type { Posting } from "./post-status.ts";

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
 * Safe to repeat: each comment carries a hidden mark, which is looked for first.
 * A thread that refuses, such as a locked pull request, does not stop the others.
 */
export async function postComment(
  report: CommentReport,
  posting: Posting,
  commitComments: boolean,
): Promise<"done" | "refused"> {
  const { github, notify } = posting;
  let refusals = 0;
  function noteRefusal(error: unknown): undefined {
    if (!isFinal(error)) throw error;
    refusals++;
    notify(failed(report, error.message));
  }

  async function comment(thread: Thread, body: string, mark: string): Promise<void> {
    const earlier = await thread.comments().catch(undefinedIfMissing);
    if (earlier?.some((each) => each.body?.includes(mark))) return;
    await thread.add(`${body}\n\n${mark}`);
    notify(commentCreated(report, thread.name));
  }

  for (const [index, commit] of report.commits.entries()) {
    const pulls = await relatedPulls(commit, github).catch(noteRefusal);
    const threads = pulls?.length === 0 && commitComments ? [commitThread(commit, github)] : (pulls ?? []);
    const body = commentBody(report, commit.revision, posting);
    for (const thread of threads)
      await comment(thread, body, `<!-- slipway ${report.id}.${index} -->`).catch(noteRefusal);
  }
  return refusals > 0 ? "refused" : "done";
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
