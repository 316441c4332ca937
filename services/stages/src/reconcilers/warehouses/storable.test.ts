import { expect, test } from "@jest/globals";
import { storable } from "./storable.ts";

const finds = (repositories: number) => ({
  images: Array.from({ length: repositories }, (_, index) => ({
    repoURL: `example.com/${index}`,
    references: Array.from({ length: 100 }, (_each, age) => ({
      tag: `${age}`,
      annotations: { a: "x".repeat(4000) },
    })),
  })),
});

test.each([
  [1, 100],
  [5, 20],
  [100, 1],
])("each of %i subscriptions keeps its newest %i finds", (repositories, kept) => {
  const all = finds(repositories);
  expect(storable(all).images.at(-1).references).toEqual(all.images.at(-1).references.slice(0, kept));
});

test("finds that cannot fit are an error", () => {
  expect(() => storable(finds(200))).toThrow("more than 512 KiB");
});
