import { sleep } from "@slipway/async";
import { ApiError, type KubeClient, mergePatch, UnreachableError } from "@slipway/kube";
import { IBU_NAME, ImageBasedUpgrade } from "@slipway/resources";

/** The one object on the API server. Every read is live, and every write is guarded by the version given. */
export interface Objects {
  get(): Promise<ImageBasedUpgrade | undefined>;
  /** Takes neither the status nor the server's own metadata from `like`. Without it, the stage is Idle. */
  create(like?: ImageBasedUpgrade): Promise<ImageBasedUpgrade>;
  remove(object: ImageBasedUpgrade): Promise<void>;
  /** Gives the stored object the status and the annotations of `wanted`, with no write for what it has. */
  write(stored: ImageBasedUpgrade, wanted: ImageBasedUpgrade): Promise<ImageBasedUpgrade>;
}

const REF = { name: IBU_NAME };
const RETRIES = 120;
const RETRY_MS = 1000;

export function objectsOn(client: KubeClient, signal: AbortSignal): Objects {
  const patch = (
    of: ImageBasedUpgrade,
    fields: object,
    metadata = {},
    more = {},
  ): Promise<ImageBasedUpgrade> => {
    const body = { ...fields, metadata: { ...metadata, resourceVersion: of.metadata.resourceVersion } };
    return patiently(() => client.patch(ImageBasedUpgrade, REF, body, { signal, ...more }), signal);
  };
  return {
    get: () => patiently(() => client.get(ImageBasedUpgrade, REF, { signal }), signal),

    create(like) {
      const { labels = {}, annotations = {} } = like?.metadata ?? {};
      const draft = {
        metadata: { ...REF, labels, annotations },
        spec: like?.spec ?? { stage: "Idle" as const },
      };
      return client.create(ImageBasedUpgrade, draft, { signal });
    },

    async remove(object) {
      // Somebody else's finalizer would keep the name taken.
      if (object.metadata.finalizers?.length) await patch(object, {}, { finalizers: null });
      await client.delete(
        ImageBasedUpgrade,
        REF,
        { preconditions: { uid: object.metadata.uid } },
        { signal },
      );
    },

    async write(stored, wanted) {
      const annotations = mergePatch(stored.metadata.annotations, wanted.metadata.annotations);
      const status = mergePatch(stored.status, wanted.status);
      const annotated = annotations ? await patch(stored, {}, { annotations }) : stored;
      return status ? patch(annotated, { status }, {}, { subresource: "status" }) : annotated;
    },
  };
}

/** The API server of a single node is away for a while after every reboot. */
export async function patiently<T>(call: () => Promise<T>, signal: AbortSignal, wait = sleep): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await call();
    } catch (error) {
      const isAway =
        error instanceof UnreachableError || (error instanceof ApiError && [500, 503].includes(error.status));
      if (!isAway || retries === RETRIES || signal.aborted) throw error;
      await wait(RETRY_MS * (1 + Math.random() / 10), signal);
    }
  }
}
