// The repository of a case whose own steps use git.
import { withoutTrailer } from "../../clients/git/trailer.ts";

const DEFAULT_PERSON = /^(Kargo <no-reply@kargo\.io>|Slipway <slipway@localhost>)$/;

/** Makes the repository that a case's `remote` describes. */
export async function createRemote(host, name, { commits, pulls = [] }) {
  const repository = await host.createRepository(`acme/${name}`);
  const { git } = repository;
  for (const { files = {}, submodule, tag, ...options } of commits) {
    await git.commit(files, options);
    if (submodule) await addSubmodule(git, await host.createRepository(`acme/${name}-lib`, submodule));
    if (tag) await git.tag(tag, { ref: options.branch });
  }
  for (const { source, state, ...fields } of pulls) {
    const pull = await repository.open(source, "main", fields);
    if (state === "merged") await repository.merge(pull.id);
    else if (state) pull.state = state;
  }
  return Object.assign(repository, { before: await refsOf(git) });
}

async function addSubmodule(git, { url, git: library }) {
  await git.commit({ ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ${url}\n` });
  const script = [
    "commit refs/heads/main\ncommitter Developer <developer@example.com> 0 +0000\ndata 4\nLink",
    `from refs/heads/main^0\nM 160000 ${await library.head()} lib\n\n`,
  ];
  await git.git(["fast-import", "--quiet"], { input: script.join("\n") });
}

async function refsOf(git) {
  const lines = await git.git(["for-each-ref", "--format=%(refname) %(objectname)"]);
  return new Map(lines.match(/.+/g).map((line) => line.split(" ")));
}

/** The branches and tags that have changed, and the pull requests. */
export async function changesIn({ git, before, pulls }) {
  const refs = {};
  for (const [ref, id] of await refsOf(git)) {
    if (before.get(ref) === id) continue;
    refs[ref] = ref.startsWith("refs/tags/") ? await tagAt(git, ref) : await branchAt(git, ref);
  }
  const described = pulls.map(({ source, target, state, title, description, labels, method }) => {
    // Both hosts drop the white space around a description.
    return { source, target, state, title, description: description?.trim(), labels, method };
  });
  return { refs, ...(pulls.length > 0 && { pulls: described }) };
}

async function branchAt(git, ref) {
  const text = await git.git(["log", "-z", "--topo-order", "--format=%an <%ae>%n%cn <%ce>%n%B", ref]);
  const log = text.match(/[^\0]+/g).map((entry) => {
    const [author, committer, ...lines] = entry.split("\n");
    return {
      message: withoutTrailer(lines.join("\n")),
      author: personOf(author),
      committer: personOf(committer),
    };
  });
  return { log, files: await git.files(ref) };
}

async function tagAt(git, ref) {
  const format = "--format=%(*objectname)%0a%(taggername) %(taggeremail)%0a%(contents)";
  const [commit, tagger, ...message] = (await git.git(["for-each-ref", format, ref])).split("\n");
  return { commit, tagger: personOf(tagger), message: withoutTrailer(message.join("\n")) };
}

function personOf(person) {
  return person.replace(DEFAULT_PERSON, "<default>");
}

/** By id, the subject of each commit. */
export async function subjectsIn({ git }) {
  const lines = await git.git(["log", "--all", "--format=%H%s"]);
  return new Map(lines.match(/.+/g).map((line) => [line.slice(0, 40), line.slice(40)]));
}
