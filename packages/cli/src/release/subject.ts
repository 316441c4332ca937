// KIND/NAME, spelt in any way that kubectl takes.
const SHORT_NAMES: Readonly<Record<string, readonly string[]>> = {
  Stage: [],
  Promotion: ["promo", "promos"],
  Warehouse: [],
  Freight: [],
  Application: ["app", "apps"],
  Rollout: ["ro"],
  Experiment: ["exp"],
  AnalysisRun: ["ar"],
  TrafficTarget: ["tt"],
  ImageBasedUpgrade: ["ibu"],
};

export const KIND_WORDS = Object.keys(SHORT_NAMES).map((kind) => kind.toLowerCase());

/**
 * Parses `KIND/NAME`, `KIND NAME` or `KIND`. Without a name it is empty, except for the ImageBasedUpgrade, of which
 * there is one.
 */
export function subjectIn(words: readonly string[]): { kind: string; name: string } {
  const [word = "", name, ...extra] = words.flatMap((each) => each.split("/"));
  const [bare = ""] = word.toLowerCase().split(".");
  const [kind] =
    Object.entries(SHORT_NAMES).find(([each, short]) =>
      [each.toLowerCase(), `${each.toLowerCase()}s`, ...short].includes(bare),
    ) ?? [];
  if (kind === undefined || name === "" || extra.length > 0)
    throw new Error(
      `expected KIND/NAME but got "${words.join(" ")}"; the kinds are ${KIND_WORDS.join(", ")}`,
    );
  return { kind, name: name ?? (kind === "ImageBasedUpgrade" ? "upgrade" : "") };
}
