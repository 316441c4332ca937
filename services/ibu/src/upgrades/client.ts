import { sleep } from "@slipway/async";
import { ApiError, type KubeClient, mergePatch, UnreachableError } from "@slipway/kube";
import { IBU_NAME, ImageBasedUpgrade } from "@slipway/resources";

/** The one object on the API server. Every read is live, and every write has a precondition. */
export interface UpgradeClient {
  get(signal: AbortSignal): Promise<ImageBasedUpgrade | undefined>;
  /** Copies the spec, labels and annotations of `like`. Without it, the stage is Idle. */
  create(like: ImageBasedUpgrade | undefined, signal: AbortSignal): Promise<ImageBasedUpgrade>;
  remove(object: ImageBasedUpgrade, signal: AbortSignal): Promise<void>;
  /** Patches the status and the annotations, where `wanted` differs from `stored`. */
  write(
    stored: ImageBasedUpgrade,
    wanted: ImageBasedUpgrade,
    signal: AbortSignal,
  ): Promise<ImageBasedUpgrade>;
}

const REF = { name: IBU_NAME };
const RETRIES = 120;
const RETRY_MS = 1000;

export function upgradeClient(client: KubeClient): UpgradeClient {
  const patch = (
    of: ImageBasedUpgrade,
    signal: AbortSignal,
    fields: object,
    metadata = {},
    more = {},
  ): Promise<ImageBasedUpgrade> => {
    const body = { ...fields, metadata: { ...metadata, resourceVersion: of.metadata.resourceVersion } };
    return retryWhileUnavailable(
      () => client.patch(ImageBasedUpgrade, REF, body, { signal, ...more }),
      signal,
    );
  };
  return {
    get: (signal) => retryWhileUnavailable(() => client.get(ImageBasedUpgrade, REF, { signal }), signal),

    create(like, signal) {
      const { labels = {}, annotations = {} } = like?.metadata ?? {};
      const draft = {
        metadata: { ...REF, labels, annotations },
        spec: like?.spec ?? { stage: "Idle" as const },
      };
      return client.create(ImageBasedUpgrade, draft, { signal });
    },

    async remove(object, signal) {
      // Somebody else's finalizer would keep the name taken.
      if (object.metadata.finalizers?.length) await patch(object, signal, {}, { finalizers: null });
      await client.delete(
        ImageBasedUpgrade,
        REF,
        { preconditions: { uid: object.metadata.uid } },
        { signal },
      );
    },

    async write(stored, wanted, signal) {
      const annotations = mergePatch(stored.metadata.annotations, wanted.metadata.annotations);
      const status = mergePatch(stored.status, wanted.status);
      const annotated = annotations ? await patch(stored, signal, {}, { annotations }) : stored;
      return status ? patch(annotated, signal, { status }, {}, { subresource: "status" }) : annotated;
    },
  };
}

/** The API server of a single node is unavailable for a while after every reboot. */
export async function retryWhileUnavailable<T>(
  call: () => Promise<T>,
  signal: AbortSignal,
  wait = sleep,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await call();
    } catch (error) {
      const isUnavailable =
        error instanceof UnreachableError || (error instanceof ApiError && [500, 503].includes(error.status));
      if (!isUnavailable || retries === RETRIES || signal.aborted) throw error;
      await wait(RETRY_MS * (1 + Math.random() / 10), signal);
    }
  }
}
