import { expect, test } from "@jest/globals";
import { filesIn, link, workspaceWith } from "../../workspace/testing/tree.ts";
import { runStep } from "../../testing/run-step.ts";
import { setImages } from "./images.ts";
import { kustomizeSetImage } from "./set-image.ts";

const added = '- name: b\n  newTag: "1.10"\n';

test.each([
  [
    "changes only a tag",
    "images:\n  - newTag: '1' # why\n    name:  b\n\n# next\nx:   1",
    'images:\n  - newTag: "1.10" # why\n    name:  b\n\n# next\nx:   1',
  ],
  ["starts a list", "x: [1] # why\n# end\n", `x: [1] # why\nimages:\n${added}# end\n`],
  ["starts a list with no final newline", "x:\n- 1", `x:\n- 1\nimages:\n${added}`],
  ["starts a list after a block", "x: |\n  a\n", `x: |\n  a\nimages:\n${added}`],
  ["starts a file", "", `images:\n${added}`],
  ["fills an empty list", "images: [] # why\nx: 1\n", `images: # why\n${added}x: 1\n`],
  ["fills a null", "images:\nx: 1\n", `images:\n${added}x: 1\n`],
  [
    "sorts, with the comments",
    "images:\n- name: c # C\n# A\n- name: a\nx: 1\n",
    `images:\n# A\n- name: a\n${added}- name: c # C\nx: 1\n`,
  ],
  ["drops an old digest", "images:\n- name: b\n  digest: sha256:0\n", `images:\n${added}`],
  [
    "keeps CRLF and indentation",
    "images:\r\n  - name: c",
    'images:\r\n  - name: b\r\n    newTag: "1.10"\r\n  - name: c',
  ],
  ["keeps JSON as JSON", '{"x": 1}', '{"images": [{"name":"b","newTag":"1.10"}],"x": 1}'],
])("%s", (_name, before, after) => {
  const entries = [{ name: "b", newTag: "1.10" }];
  expect(setImages(before, entries).text).toBe(after);
  expect(setImages(after, entries).text).toBe(after);
});

test("a star keeps a field", () => {
  const text = "images:\n- name: b\n  newName: c\n  newTag: v1\n";
  expect(setImages(text, [{ name: "b", newName: "*", newTag: "v2" }]).text).toBe(text.replace("v1", "v2"));
});

test("a tag that others share through an anchor is not changed", () => {
  const text = "images:\n- name: a\n  newTag: &t v1\n- name: b\n  newTag: *t\n";
  expect(() => setImages(text, [{ name: "a", newTag: "v2" }])).toThrow("without anchors");
});

const holding = (...repos) => ({
  items: Object.fromEntries(
    repos.map((repoURL, index) => [index, { images: [{ repoURL, tag: "v1", digest: "sha256:0" }] }]),
  ),
});

test.each([
  [[{ image: "a", name: "b", newName: "c", tag: "v2" }], "- name: b\n  newName: c\n  newTag: v2\n", "c:v2"],
  [undefined, "- name: a\n  newTag: v1\n  digest: sha256:0\n", "a:v1@sha256:0"],
])("the step, given %j", async (images, list, reference) => {
  const workspace = await workspaceWith({ "app/Kustomization": "" });
  const { output } = await runStep(
    kustomizeSetImage,
    { path: "app", images },
    { workspace, freight: holding("a") },
  );
  expect(filesIn(workspace)).toEqual({ "app/Kustomization": `images:\n${list}` });
  expect(output).toEqual({ commitMessage: `Updated app to use new image\n\n- ${reference}` });
});

test.each([
  ["an image from two origins", "", holding("a", "a"), "more than once"],
  ["a link that leaves", link("../canary"), holding("a"), "leaves the working directory"],
])("the step refuses %s", async (_name, file, freight, why) => {
  const workspace = await workspaceWith({ "kustomization.yaml": file, "../canary": "" });
  await expect(runStep(kustomizeSetImage, { path: "." }, { workspace, freight })).rejects.toThrow(why);
});
