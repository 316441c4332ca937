// Every link in the docs resolves, and every whole manifest in them passes `slipway lint`.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "@jest/globals";
import GithubSlugger from "github-slugger";
import { marked } from "marked";
import { check } from "../../packages/cli/src/lint/check.ts";
import { contentsOf } from "../../packages/cli/src/lint/files.ts";
import { lineOf } from "../../packages/cli/src/lint/report.ts";
import { validate as analysis } from "../../services/analysis/src/lint/index.ts";
import { validate as ibu } from "../../services/ibu/src/lint.ts";
import { validate as stages } from "../../services/stages/src/lint/index.ts";
import { validate as traffic } from "../../services/traffic/src/lint.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const markdownIn = (folder: string, recursive = true) =>
  readdirSync(join(ROOT, folder), { recursive })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

const pages = new Map(
  [
    ...markdownIn(".", false),
    ...["docs", "examples", "test/vectors"].flatMap((folder) => markdownIn(folder)),
  ].map((page) => {
    const tokens = [];
    void marked.walkTokens(
      marked.lexer(readFileSync(join(ROOT, page), "utf8")),
      (token) => void tokens.push(token),
    );
    return [page, tokens];
  }),
);

const tokensOf = (page: string, ...types: string[]) =>
  pages.get(page).filter(({ type }) => types.includes(type));
const textOf = ({ text, tokens }) => tokens?.map(textOf).join("") ?? text;

/** As GitHub makes them. */
function anchorsOf(page: string) {
  const slugger = new GithubSlugger();
  return new Set(tokensOf(page, "heading").map((heading) => slugger.slug(textOf(heading))));
}

/** Links to other sites are left out, since tests do not reach them. */
function linksOf(page: string) {
  return tokensOf(page, "link", "image")
    .filter(({ href }) => !/^[a-z]+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, anchor, target: path ? normalize(join(dirname(page), path)) : page };
    });
}

test("every link leads to a file, and to a heading if it names one", () => {
  const anchors = new Map([...pages.keys()].map((page) => [page, anchorsOf(page)]));
  const broken = [...pages.keys()].flatMap((page) =>
    linksOf(page)
      .filter(
        ({ target, anchor }) =>
          !existsSync(join(ROOT, target)) || (anchor && !anchors.get(target)?.has(anchor)),
      )
      .map(({ href }) => `${page}: ${href}`),
  );
  expect(broken).toEqual([]);
});

test("every page is listed in the index, or in the README of a folder that is", () => {
  const indexes = [...pages.keys()].filter((page) => /^docs\/(.*\/)?README\.md$/.test(page));
  const listed = indexes.flatMap(linksOf).map(({ target }) => target);
  expect(markdownIn("docs").filter((page) => page !== "docs/README.md" && !listed.includes(page))).toEqual(
    [],
  );
});

test("every YAML block parses, and each whole manifest has no fault and no warning", async () => {
  const problems = [];
  let checked = 0;
  for (const page of pages.keys()) {
    const blocks = tokensOf(page, "code")
      .filter(({ lang }) => lang === "yaml")
      .map(({ text }, index) => {
        const source = { file: `${page}, YAML block ${index + 1}`, isNamed: /^apiVersion:/m.test(text) };
        const { entries, findings } = contentsOf(Buffer.from(text), source);
        // A fragment may name its kind and itself, and still be no object.
        return {
          entries,
          findings: findings.filter(
            ({ message }) => source.isNamed || !message.includes("no Kubernetes object"),
          ),
        };
      });
    // A block may refer to the objects in the other blocks of its page.
    const results = await check(
      blocks.flatMap(({ entries }) => entries),
      { others: [], isComplete: () => false },
      [analysis, traffic, stages, ibu],
    );
    checked += results.length;
    const findings = [...blocks.flatMap((block) => block.findings), ...results.flat()];
    problems.push(
      ...findings.filter(({ severity }) => severity !== "note").map((finding) => lineOf(finding)),
    );
  }
  expect(problems).toEqual([]);
  expect(checked).toBeGreaterThan(25);
});
