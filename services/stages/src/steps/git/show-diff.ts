// Makes a diff fit to show. It starts from whole files, since a secret can begin outside the lines that are shown.
import { MASK, SecretMasker } from "@slipway/http/masker";
import { defineTask } from "@slipway/workers/task";

interface Line {
  readonly sign: string;
  readonly text: string;
}

const CONTEXT = 3;
/** A shorter value would be found inside most texts. */
const MIN_SECRET_LENGTH = 4;
const SECRET_KIND = /(?:^|[\s{,])["']?kind["']?: *["']?Secret\b/;
const SECRET_DATA = /(?:^|[\s{,])["']?(?:data|stringData)["']?:/;
/** What is left of a line that is masked. */
const KEY = /^[ \t]*(?:(?:- )?"?[\w./-]+"?:(?: |$))?/;

export const showDiffTask = defineTask("masking a diff", showDiff, { timeoutSeconds: 60 });

/** `patch` has each file as one hunk. */
export function showDiff({ patch, secrets }: { patch: string; secrets: readonly string[] }): string {
  const masker = new SecretMasker([secrets, secrets.map(squeezed)], { minLength: MIN_SECRET_LENGTH });
  return patch
    .split(/(?<=\n)(?=diff --git )/)
    .map((file) => {
      const rows = file.split("\n").slice(0, -1);
      const start = rows.findIndex((row) => row.startsWith("@@"));
      if (start < 0) return masker.mask(file);
      const lines = rows.slice(start + 1).map((row) => ({ sign: row.charAt(0), text: row.slice(1) }));
      const header = rows.slice(0, start).map((row) => masker.mask(row));
      return `${[...header, ...hunksOf(masked(lines, masker))].join("\n")}\n`;
    })
    .join("");
}

function masked(lines: readonly Line[], masker: SecretMasker): Line[] {
  const sides = ["-", "+"].map((own) => lines.filter(({ sign }) => sign === own || sign === " "));
  const known = new Set(sides.flatMap((side) => withSecrets(side, masker)));
  const hidden = new Set([...known, ...replacedBy(known, lines), ...sides.flatMap(inSecretManifests)]);
  return lines.map((line) => {
    if (!hidden.has(line)) return line;
    const key = masker.mask(KEY.exec(line.text)?.[0] ?? "");
    return { ...line, text: key === line.text ? key : key + MASK };
  });
}

/** YAML may wrap a value over several lines, so the search ignores line breaks and spaces. */
function withSecrets(lines: readonly Line[], masker: SecretMasker): Line[] {
  const texts = lines.map(({ text }) => squeezed(text).replace(/^\\|\\$/g, ""));
  const spans = masker.spansIn(texts.join(""));
  let [start, next, coveredTo] = [0, 0, 0];
  return lines.filter(({ text }, index) => {
    const end = start + (texts[index]?.length ?? 0);
    for (let span = spans[next]; span && span[0] < end; span = spans[++next])
      coveredTo = Math.max(coveredTo, span[1]);
    const isCovered = coveredTo > start;
    start = end;
    return isCovered || masker.mask(text) !== text;
  });
}

/** What a secret replaces is its earlier value, which no step has read. */
function replacedBy(secret: ReadonlySet<Line>, lines: readonly Line[]): Line[] {
  const changes = groups(lines, ({ sign }) => sign === " ");
  return changes
    .filter((change) => change.some((line) => line.sign === "+" && secret.has(line)))
    .flatMap((change) => change.filter(({ sign }) => sign === "-"));
}

/** These values are secret wherever they came from. */
function inSecretManifests(lines: readonly Line[]): Line[] {
  return groups(lines, ({ text }) => text.startsWith("---"))
    .filter((document) => document.some(({ text }) => SECRET_KIND.test(text)))
    .flatMap((document) => {
      let dataIndent = Infinity;
      return document.filter(({ text }) => {
        const indent = text.search(/\S/);
        if (indent < 0 || indent > dataIndent || /^\s*#/.test(text)) return dataIndent < Infinity;
        dataIndent = SECRET_DATA.test(text) ? indent : Infinity;
        return dataIndent < Infinity;
      });
    });
}

/** In git's format: the changes, and the lines around them. */
function hunksOf(lines: readonly Line[]): string[] {
  let [before, after] = [0, 0];
  const numbered = lines.map((line, index) => {
    const at = { before, after };
    if (" -".includes(line.sign)) before++;
    if (" +".includes(line.sign)) after++;
    // "\ No newline at end of file" goes with the line above it.
    const own = line.sign === "\\" ? index - 1 : index;
    const near = lines.slice(Math.max(0, own - CONTEXT), own + CONTEXT + 1);
    return { ...line, at, isShown: near.some(({ sign }) => sign === "+" || sign === "-") };
  });
  return groups(numbered, ({ isShown }) => !isShown).flatMap((hunk) => {
    const range = (side: "before" | "after", signs: string): string => {
      const count = hunk.filter(({ sign }) => signs.includes(sign)).length;
      return `${(hunk[0]?.at[side] ?? 0) + Math.min(count, 1)},${count}`;
    };
    return [
      `@@ -${range("before", " -")} +${range("after", " +")} @@`,
      ...hunk.map(({ sign, text }) => sign + text),
    ];
  });
}

/** The stretches between separators. */
function groups<T>(items: readonly T[], isSeparator: (item: T) => boolean): T[][] {
  const all: T[][] = [[]];
  for (const item of items) {
    if (isSeparator(item)) all.push([]);
    else all.at(-1)?.push(item);
  }
  return all.filter(({ length }) => length > 0);
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}
