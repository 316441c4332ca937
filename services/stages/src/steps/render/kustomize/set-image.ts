import type { FreightCollection } from "@slipway/resources";
import { z } from "zod";
import { TerminalError } from "../../../model/terminal-error.ts";
import { editText } from "../../workspace/files.ts";
import { changed, nonEmpty } from "../../files/fields.ts";
import { defineStep } from "../../step.ts";
import { setImagesTask } from "../tasks.ts";
import { kustomizationIn } from "./file.ts";
import type { Entry } from "./images.ts";

const optional = z.string().optional();
const imageChange = z
  .strictObject({ image: nonEmpty, tag: optional, digest: optional, name: optional, newName: optional })
  .refine(({ tag, digest }) => !tag !== !digest, "needs either a tag or a digest");

export const kustomizeSetImage = defineStep({
  isLocal: true,
  config: z.strictObject({ path: nonEmpty, images: z.array(imageChange).optional() }),
  async run({ path, images = [] }, { workspace, freight, offload }) {
    const entries = images.length > 0 ? images.map(entryOf) : entriesOf(freight);
    const file = await kustomizationIn(workspace, workspace.display(await workspace.resolve(path)));
    if (entries.length === 0) return { status: "Succeeded", message: "the Freight has no image" };

    const edited = await editText(workspace, file, (text) => offload(setImagesTask, { text, entries }));
    // As in Kargo, the message lists every image of the kustomization.
    const references = edited.images.map(referenceOf);
    return changed(`Updated ${path} to use new image${references.length > 1 ? "s" : ""}`, references);
  },
});

function entryOf({ image, name, newName = "", tag = "", digest = "" }: z.infer<typeof imageChange>): Entry {
  return { name: name || image, newName, newTag: tag, digest };
}

function entriesOf({ items = {} }: FreightCollection): Entry[] {
  const entries = Object.values(items)
    .flatMap(({ images = [] }) => images)
    .map(({ repoURL = "", tag, digest }) => entryOf({ image: repoURL, tag, digest }));
  const repeated = entries.find(
    ({ name }, index) => entries.findIndex((other) => other.name === name) < index,
  );
  if (repeated) throw new TerminalError(`the Freight has ${repeated.name} more than once; list the images`);
  return entries;
}

function referenceOf({ name, newName, newTag, digest }: Entry): string {
  return (newName || name) + (newTag ? `:${newTag}` : "") + (digest ? `@${digest}` : "");
}
