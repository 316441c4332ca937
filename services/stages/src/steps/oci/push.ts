import { join } from "node:path";
import { z } from "zod";
import type { ArtifactStore, Blob } from "../../clients/registries/artifacts.ts";
import { digestOf } from "../../clients/registries/client.ts";
import { MIB } from "../../clients/registries/http.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { nonEmpty } from "../files/fields.ts";
import { defineStep, type StepContext } from "../step.ts";
import { withTemporaryDir } from "../workspace/temporary.ts";
import { readArtifact } from "./artifact.ts";
import { openStore, parseReference } from "./reference.ts";

export const ociPush = defineStep({
  config: z.strictObject({
    srcRef: nonEmpty,
    destRef: nonEmpty,
    annotations: z.record(z.string(), z.string()).default({}),
    insecureSkipTLSVerify: z.boolean().default(false),
  }),
  // By the time a Promotion starts over, the source's tag may have moved.
  runsOnce: true,
  async run({ srcRef, destRef, annotations, insecureSkipTLSVerify }, context) {
    const from = parseReference("srcRef", srcRef);
    const to = parseReference("destRef", destRef, { needsTag: true });
    const source = await openStore(from, "pull", insecureSkipTLSVerify, context);
    const destination = await openStore(to, "pull,push", insecureSkipTLSVerify, context);

    const { top, members, blobs } = await readArtifact(source, from.version, annotations, context.offload);
    if (!source.isSameAs(destination)) await copyBlobs(blobs, source, destination, context);
    for (const [digest, member] of members) await destination.writeManifest(member, digest);
    // The tag comes last, so that it never names half an artifact.
    await destination.writeManifest(top, to.version);

    const output = {
      image: `${to.name}:${to.version}`,
      digest: digestOf(top.bytes, "sha256"),
      tag: to.version,
    };
    return { status: "Succeeded", output };
  },
});

/** One at a time, so that the disk never holds more than a layer. */
async function copyBlobs(
  blobs: readonly Blob[],
  source: ArtifactStore,
  destination: ArtifactStore,
  { workspace, settings }: StepContext,
): Promise<void> {
  const mib = Math.ceil(blobs.reduce((total, { size }) => total + size, 0) / MIB);
  if (mib > settings.maxOciPushMib)
    throw new TerminalError(
      `the artifact has ${mib} MiB, over the limit of ${settings.maxOciPushMib} MiB (--max-oci-push-mib)`,
    );

  await withTemporaryDir(workspace, async (dir) => {
    const file = join(dir, "blob");
    for (const blob of blobs) {
      if (await destination.hasBlob(blob)) continue;
      await source.readBlob(blob, file);
      await destination.writeBlob(blob, file);
    }
  });
}
