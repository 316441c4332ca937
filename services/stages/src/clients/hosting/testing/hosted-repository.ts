/** A real git repository, with the pull requests that a host's stand-in keeps beside it. */
export class HostedRepository {
  /** Oldest first. A test may set `draft`, `checking`, `blocked`, `fork` or `state` on one. */
  pulls = [];

  constructor(path, git) {
    Object.assign(this, { path, git, url: git.url });
  }

  async open(source, target, fields = {}) {
    const head = await this.git.head(source);
    const createdAt = new Date().toISOString();
    const pull = {
      id: this.pulls.length + 1,
      state: "open",
      source,
      target,
      head,
      labels: [],
      createdAt,
      ...fields,
    };
    this.pulls.push(pull);
    return pull;
  }

  /** An open pull request follows its branch. */
  async pull(id) {
    const pull = this.pulls[Number(id) - 1];
    if (pull?.state === "open") pull.head = (await this.git.branchHead(pull.source)) ?? pull.head;
    return pull;
  }

  openBetween(source, target) {
    return this.pulls.find(
      (pull) => pull.state === "open" && !pull.fork && pull.source === source && pull.target === target,
    );
  }

  async tip(branch) {
    const id = await this.git.branchHead(branch);
    return id && this.commit(id);
  }

  async commit(revision) {
    const [id, tree, ...message] = await this.#lines("log", "-1", "--format=%H%n%T%n%B", revision, "--");
    return { id, tree, message: message.join("\n") };
  }

  changedFiles(range) {
    return this.#lines("diff", "--name-only", range, "--");
  }

  async commitsIn(range) {
    return (await this.#lines("rev-list", range, "--")).length;
  }

  /** Undefined on a conflict. */
  async mergedTree({ target, head }) {
    const [tree] = await this.#lines("merge-tree", "--write-tree", target, head).catch(() => []);
    return tree;
  }

  /** Any method but `merge` makes one commit with one parent. */
  async merge(id, method = "merge") {
    const pull = await this.pull(id);
    const parents = ["-p", pull.target, ...(method === "merge" ? ["-p", pull.head] : [])];
    const [commit] = await this.#lines(
      "commit-tree",
      ...parents,
      "-m",
      `Merge ${id}`,
      await this.mergedTree(pull),
    );
    await this.git.git(["update-ref", `refs/heads/${pull.target}`, commit]);
    Object.assign(pull, { state: "merged", commit, method });
    return commit;
  }

  async #lines(...args) {
    const text = (await this.git.git(args)).trim();
    return text === "" ? [] : text.split("\n");
  }
}
