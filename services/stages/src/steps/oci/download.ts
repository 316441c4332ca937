import { z } from "zod";
import { TerminalError } from "../../model/terminal-error.ts";
import { nonEmpty } from "../files/fields.ts";
import { defineStep } from "../step.ts";
import { DESTINATION, download, MAX_DOWNLOAD_BYTES } from "../workspace/download.ts";
import { type Manifest, readManifestTask } from "./manifest.ts";
import { openStore, parseReference } from "./reference.ts";

export const ociDownload = defineStep({
  isLocal: true,
  config: z.strictObject({
    imageRef: nonEmpty,
    ...DESTINATION,
    mediaType: z.string().optional(),
    insecureSkipTLSVerify: z.boolean().default(false),
  }),
  async run({ imageRef, mediaType, insecureSkipTLSVerify, ...destination }, context) {
    const reference = parseReference("imageRef", imageRef);
    const store = await openStore(reference, "pull", insecureSkipTLSVerify, context);
    const read = async (version: string): Promise<Manifest> =>
      context.offload(readManifestTask, await store.readManifest(version));

    let manifest = await read(reference.version);
    if ("manifests" in manifest) {
      // A fixed platform, so that the result does not depend on the node that the service runs on.
      const member = manifest.manifests.find(
        ({ platform }) => !platform || (platform.os === "linux" && platform.architecture === "amd64"),
      );
      if (!member) throw new Error(`${imageRef} has no image for linux/amd64; name one by its digest`);
      manifest = await read(member.digest);
    }

    const layers = "layers" in manifest ? manifest.layers : [];
    const layer = layers.find((each) => !mediaType || each.mediaType === mediaType);
    if (!layer) {
      const types = [...new Set(layers.map((each) => each.mediaType))].join(", ");
      throw new Error(
        types ? `${imageRef} has no layer of type ${mediaType}, only ${types}` : `${imageRef} has no layers`,
      );
    }
    if (layer.size > MAX_DOWNLOAD_BYTES)
      throw new TerminalError(`the layer of ${imageRef} is larger than ${MAX_DOWNLOAD_BYTES >> 20} MiB`);
    await download(context.workspace, destination, (file) => store.readBlob(layer, file));
    return { status: "Succeeded" };
  },
});
