import type { Address } from "../../clients/git/address.ts";
import { type Access, connect } from "../../clients/git/repository.ts";
import type { GitOptions, Remote } from "../../clients/git/run.ts";

/**
 * Connects to a repository that the content of `parent` names. One that has no credential of its own borrows the
 * parent's, but only on the same origin, and never a shared one.
 */
export async function connectRelated(
  parent: Remote | undefined,
  address: Address,
  access: Access,
): Promise<Omit<GitOptions, "gitDir">> {
  const own = await connect({ repoURL: address.url }, access);
  if (address.origin !== parent?.address.origin) return own;
  const borrows = own.remote.credential?.kind === "none" && !parent.credential?.isShared;
  const credential = borrows ? parent.credential : own.remote.credential;
  return { ...own, remote: { address, credential, insecureSkipTLSVerify: parent.insecureSkipTLSVerify } };
}
