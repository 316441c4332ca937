import { LRUCache } from "lru-cache";
import { byBytes } from "../../../model/freight-identity.ts";
import { PAGE, pagesOf, pathTest, readTags } from "./history.ts";
import type { Candidate, RefListing, Search } from "./search.ts";
import { SELECT_REMOTE_TAGS } from "./tasks.ts";

/** `false` for a tag that leads to no commit, or that the path filters leave out. */
type Described = Candidate | false;

/** These are stored in the Warehouse, whose size is limited. */
const MAX_OBSERVED_TAGS = 1000;
/** A commit and its parent, to tell which paths it changed. */
const DEPTH = 2;
const ENTRY_BYTES = 400;

/** What a tag's id stands for never changes, so a later discovery fetches only the tags that are new or have moved. */
const remembered = new LRUCache<string, Described>({
  maxSize: 96 * 2 ** 20,
  sizeCalculation: (known) =>
    ENTRY_BYTES +
    (known
      ? [known.subject, known.author, known.committer, known.tag?.annotation, known.tag?.tagger].join().length
      : 0),
});

/** `memoryKey` differs for each subscription, and changes with it. */
export async function listTags(search: Search, memoryKey: string): Promise<RefListing> {
  const { repository, subscription, offload } = search;
  const listing = await repository.git(["ls-remote", "--tags", "--refs", "origin"]);
  const { names, ids } = await offload(SELECT_REMOTE_TAGS, { listing, subscription });

  /** The candidates among the tags from `start` to `end`, in order. */
  async function candidates(start: number, end: number): Promise<Candidate[]> {
    const wanted = ids.slice(start, end);
    const described = await describe(wanted, search, memoryKey);
    return wanted.flatMap((id, index) => {
      const found = described.get(id);
      return found && found.tag ? { ...found, tag: { ...found.tag, name: names[start + index] ?? "" } } : [];
    });
  }

  async function* pages(): AsyncIterable<Candidate[]> {
    if (subscription.commitSelectionStrategy === "NewestTag")
      return yield* pagesOf((await candidates(0, ids.length)).sort((a, b) => b.date - a.date));
    // The order is known from the names, and the best few are usually enough.
    const first = subscription.discoveryLimit;
    yield await candidates(0, first);
    yield await candidates(first, PAGE);
    yield* pagesOf(await candidates(PAGE, ids.length));
  }

  if (names.length > MAX_OBSERVED_TAGS) return { observedRefs: undefined, pages };
  const tags = names.map((name, index) => ({ name, id: ids[index] ?? "" }));
  return { observedRefs: { tags: tags.sort((a, b) => byBytes(a.name, b.name)) }, pages };
}

async function describe(
  ids: readonly string[],
  search: Search,
  memoryKey: string,
): Promise<Map<string, Described | undefined>> {
  const described = new Map(ids.map((id) => [id, remembered.get(`${memoryKey} ${id}`)]));
  const unknown = [...described.keys()].filter((id) => described.get(id) === undefined);
  // By id, because git compares each refspec that has a name with every ref of the server.
  await search.repository.fetch(unknown, { depth: DEPTH });
  for (const page of pagesOf(unknown)) {
    const tags = await readTags(search.repository, page);
    const counts = await pathTest(search, [...tags.values()]);
    for (const id of page) {
      const tag = tags.get(id);
      const result = tag !== undefined && counts(tag) && tag;
      described.set(id, result);
      remembered.set(`${memoryKey} ${id}`, result);
    }
  }
  return described;
}
