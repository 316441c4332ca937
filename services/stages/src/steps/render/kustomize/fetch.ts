// Fetches what a kustomization names by URL, through the service's own guarded clients.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { childSignal, messageOf } from "@slipway/async";
import { ReplyTooLargeError, send } from "@slipway/http";
import { Repository } from "../../../clients/git/repository.ts";
import type { Remote } from "../../../clients/git/run.ts";
import { TerminalError } from "../../../model/terminal-error.ts";
import { connectRelated } from "../../git/related.ts";
import { checkOutSubmodules } from "../../git/submodules.ts";
import type { StepContext } from "../../step.ts";
import type { RemoteBase } from "./remote-url.ts";

const FILE_LIMITS = { maxBytes: 32 << 20, timeoutMs: 60_000, insecure: false };
const FETCHED_REF = "refs/base";

/** Writes the repository's files at the base's ref to the root of the context's workspace. */
export async function fetchRepository(
  base: RemoteBase,
  parent: Remote | undefined,
  context: StepContext,
): Promise<Remote> {
  const { root: workTree, privateDir } = context.workspace;
  const { signal, abort } = childSignal(context.signal, base.timeoutMs);
  const timed = { ...context, signal };
  try {
    const options = {
      ...(await connectRelated(parent, base.address, timed)),
      gitDir: join(privateDir, "git"),
    };
    const repository = await Repository.create(options);
    await repository.fetch([`${base.ref}:${FETCHED_REF}`], { depth: 1 });
    const commit = await repository.commitOf(FETCHED_REF);
    if (commit === undefined) throw new TerminalError(`${base.ref} is not a commit`);
    await new Repository({ ...options, workTree }).git(["read-tree", "--reset", "-u", commit]);
    if (base.submodules) await checkOutSubmodules(repository, { commit, dir: workTree }, timed);
    return options.remote;
  } finally {
    abort();
    await rm(privateDir, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A git host answers a repository's URL with a web page, and a private file's with its login page. */
export async function fetchFile(url: string, saveTo: string, signal: AbortSignal): Promise<void> {
  if (!/^https?:\/\//i.test(url)) throw new TerminalError("a remote file must be an http or https URL");
  const { ok, status, headers } = await send(
    { method: "GET", url, headers: {} },
    { ...FILE_LIMITS, saveTo, signal },
  ).catch((cause: unknown) => {
    throw cause instanceof ReplyTooLargeError ? new TerminalError(messageOf(cause), { cause }) : cause;
  });
  if (!ok) throw new Error(`the server answered HTTP ${status}`);
  if (/^text\/html/i.test(String(headers["content-type"])))
    throw new Error("the server answered with a web page");
}
