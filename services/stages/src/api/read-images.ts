import { failedPrecondition } from "@slipway/api/errors";
import { messageOf } from "@slipway/async";
import { SecretMasker } from "@slipway/http";
import { type FreightContents, namespaceOf, type Warehouse } from "@slipway/resources";
import { credentialFinder } from "../clients/credentials/find.ts";
import { RegistryClient } from "../clients/registries/client.ts";
import { ImageReader } from "../clients/registries/images.ts";
import type { StagesContext } from "../context.ts";
import { PARSE_SPEC } from "../reconcilers/warehouses/spec.ts";

/** A discovery does not pull older tags, so their annotations are unknown, and so is whether they are images at all. */
export async function withImagesRead(
  contents: FreightContents,
  warehouse: Warehouse,
  context: StagesContext,
  signal: AbortSignal,
): Promise<FreightContents> {
  if (contents.images === undefined) return contents;
  const offload = context.workers.offloadFor(warehouse.metadata, signal);
  const spec = await offload(PARSE_SPEC, warehouse.spec);
  if ("error" in spec) throw failedPrecondition(spec.error);
  const findCredential = credentialFinder(context, namespaceOf(warehouse));
  const secrets = new SecretMasker();

  const images = [];
  for (const image of contents.images) {
    const { repoURL = "", tag, digest = "" } = image;
    const { platform, insecureSkipTLSVerify = false } =
      spec.images.find((each) => each.repoURL === repoURL) ?? {};
    try {
      const credential = await findCredential("image", repoURL, signal);
      if (credential.kind === "password") secrets.add(credential.password);
      const access = { credential, insecureSkipTLSVerify, offload, secrets, signal };
      const details = await new ImageReader(new RegistryClient(repoURL, access), platform).describe(digest);
      if (details === undefined) throw new Error("it is gone, or is not a container image");
      const { annotations } = details;
      images.push({ ...image, ...(Object.keys(annotations).length > 0 && { annotations }) });
    } catch (error) {
      signal.throwIfAborted();
      throw failedPrecondition(`${repoURL}:${tag}: ${secrets.mask(messageOf(error))}`);
    }
  }
  return { ...contents, images };
}
