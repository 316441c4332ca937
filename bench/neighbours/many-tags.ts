import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KARGO, keyOf, Namespace, Warehouse } from "@slipway/resources";
import { type GitRepository, startGitServer } from "@slipway/sandbox/servers/git";
import { Follower } from "../follower.ts";
import { median, timed } from "../statistics.ts";
import type { Disturbance } from "./disturbance.ts";

const TAGS = 20_000;
const metadata = { namespace: "many-tags", name: "app" };

/** A Warehouse discovers among 20,000 git tags again and again. Each time there is one more. */
export const manyTags: Disturbance = {
  name: "manyTags",
  async prepare({ client }) {
    const server = await startGitServer({ anonymous: true });
    const repository = await server.createRepository("app");
    await addTaggedCommits(repository, TAGS);
    await client.create(Namespace, {
      metadata: { name: metadata.namespace, labels: { [KARGO.project]: "true" } },
    });
    const warehouses = new Follower(client, Warehouse);
    const stopped = new AbortController();
    const times: number[] = [];

    async function discovered(refresh: string, tag: string): Promise<void> {
      const { status } = await warehouses.until(
        keyOf(metadata),
        (each) => each.status?.lastHandledRefresh === refresh,
      );
      const found = status?.discoveredArtifacts?.git?.[0]?.commits?.[0]?.tag;
      if (found !== tag)
        throw new Error(`the Warehouse found ${found}, not ${tag}: ${status?.conditions?.[0]?.message}`);
    }

    async function keepDiscovering(): Promise<void> {
      // This strategy needs the date of every tag.
      const spec = {
        subscriptions: [{ git: { repoURL: repository.url, commitSelectionStrategy: "NewestTag" } }],
      };
      await client.create(Warehouse, {
        metadata: { ...metadata, annotations: { [KARGO.refresh]: "first" } },
        spec,
      });
      times.push(await timed(() => discovered("first", `v1.${TAGS}.0`)));
      do {
        const tag = `v2.${times.length}.0`;
        await repository.commit({ version: tag }, { date: new Date(Date.now() + times.length * 1000) });
        await repository.tag(tag);
        await client.patch(Warehouse, metadata, { metadata: { annotations: { [KARGO.refresh]: tag } } });
        times.push(await timed(() => discovered(tag, tag)));
      } while (!stopped.signal.aborted);
    }

    let discovering: Promise<void> | undefined;
    return {
      async start() {
        discovering = keepDiscovering();
        // `stop` reports a failure.
        discovering.catch(() => {});
      },
      async stop() {
        stopped.abort();
        try {
          await discovering;
          return { figures: { firstMs: times[0] ?? 0, laterMs: median(times.slice(1)) } };
        } finally {
          warehouses.stop();
          await client.delete(Warehouse, metadata);
          await server.close();
        }
      },
    };
  },
};

/** One commit for each of the tags `v1.1.0` to `v1.COUNT.0`, a second apart. */
export async function addTaggedCommits(repository: GitRepository, count: number): Promise<void> {
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const commits = numbers.map(
    (number) =>
      `commit refs/heads/main\nmark :${number}\ncommitter A <a@example.com> ${1_600_000_000 + number} +0000\ndata 0\n` +
      `M 100644 inline version\ndata <<END\n${number}\nEND\nget-mark :${number}\n`,
  );
  const ids = (await repository.git(["fast-import", "--quiet"], { input: commits.join("") })).split("\n");
  // Git would take half a minute to write a file for each.
  const refs = numbers.map((number) => `${ids[number - 1]} refs/tags/v1.${number}.0\n`);
  await writeFile(join(repository.dir, "packed-refs"), refs.join(""));
}
