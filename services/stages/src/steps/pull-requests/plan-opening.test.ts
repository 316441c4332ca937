import { expect, test } from "@jest/globals";
import { adoptable, proposalFor } from "./plan-opening.ts";

const pull = (id, state, head, createdAt = 0) => ({ id, state, head, createdAt });

test.each([
  ["an open one before a merged one", [pull(2, "merged", "a"), pull(1, "open", "stale")], true, 1],
  ["a merged one with this head", [pull(2, "merged", "b"), pull(1, "merged", "a")], true, 1],
  ["none whose head is not known", [pull(1, "merged", "")], true, undefined],
  ["one merged during this Promotion", [pull(1, "merged", "b", 10)], false, 1],
  ["none that an earlier Promotion merged", [pull(1, "merged", "b", 9)], false, undefined],
  ["none when there is more to propose", [pull(1, "merged", "b", 10)], true, undefined],
  ["none that was closed", [pull(1, "closed", "a", 10)], true, undefined],
])("adopts %s", (_name, pulls, differs, id) => {
  expect(adoptable({ pulls, differs, head: "a", promotionCreatedAt: 10 })?.id).toBe(id);
});

test.each([
  [{}, "One\r\n\r\nTwo\r\n", "One", "Two"],
  [{ title: "T" }, "One\n\nTwo", "T", "One\n\nTwo"],
  [{ description: "/label ~x" }, "One\n\nTwo", "One", "/label ~x"],
  [{}, "One\n\n/merge", "One", "\\/merge"],
  [{}, "", "branch", ""],
  [{}, "🚀".repeat(256), `${"🚀".repeat(254)}…`, ""],
])("words a proposal from %j and a commit message (%#)", (config, message, title, description) => {
  expect(proposalFor(config, message, "branch")).toEqual({ title, description });
});

test("a description is cut to the host's limit, between characters", () => {
  expect(proposalFor({ description: "🚀🚀🚀" }, "", "branch", 4).description).toBe("🚀…");
});
