import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

export interface Login {
  readonly username: string;
  readonly password: string;
}

type Strings = Readonly<Record<string, string>>;

export interface ImageOptions {
  /** `os/arch[/variant]`; `linux/amd64` by default. */
  readonly platform?: string;
  /** Now by default, so that each push has a digest of its own. */
  readonly created?: string;
  readonly labels?: Strings;
  readonly annotations?: Strings;
}

interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
}

const OCI = "application/vnd.oci.image";
const EMPTY_TAR = Buffer.alloc(1024);

/** Pushes to one repository. Each push returns its digest. */
export class RegistryRepository {
  /** Its name in a manifest: `HOST/PATH`. */
  readonly name: string;
  readonly #base: string;
  readonly #headers: Strings;
  /** The digests of the blobs that have been pushed. */
  readonly #blobs = new Set<string>();

  constructor(host: string, path: string, login: Login | undefined) {
    this.name = `${host}/${path}`;
    this.#base = `http://${host}/v2/${path}/`;
    const pair = login && Buffer.from(`${login.username}:${login.password}`).toString("base64");
    this.#headers = pair ? { authorization: `Basic ${pair}` } : {};
  }

  /** A valid image with no files in it. */
  async pushImage(tag: string, options: ImageOptions = {}): Promise<string> {
    return (await this.#image(tag, options)).digest;
  }

  async pushIndex(tag: string, images: readonly ImageOptions[], annotations?: Strings): Promise<string> {
    const manifests = [];
    for (const image of images)
      manifests.push({ ...(await this.#image(undefined, image)), platform: platformOf(image) });
    return (await this.#manifest(tag, `${OCI}.index.v1+json`, { manifests, annotations })).digest;
  }

  /** As `helm push` does. `archive` is what `helm package` makes; without it the chart can be listed, but not installed. */
  async pushChart(version: string, archive: Buffer = gzipSync(EMPTY_TAR)): Promise<string> {
    const chart = { apiVersion: "v2", name: this.name.split("/").at(-1), version };
    const config = await this.#blob("application/vnd.cncf.helm.config.v1+json", json(chart));
    const layers = [await this.#blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)];
    const tag = version.replaceAll("+", "_");
    return (await this.#manifest(tag, `${OCI}.manifest.v1+json`, { config, layers })).digest;
  }

  /** A manifest with one layer, as Cosign and ORAS push. `fields` are added to it, such as `subject` or `artifactType`. */
  async pushArtifact(
    tag: string,
    configType: string,
    layerType: string,
    fields: object = {},
  ): Promise<string> {
    const config = await this.#blob(configType, json({ created: new Date().toISOString() }));
    const layers = [await this.#blob(layerType, json({ tag }))];
    return (await this.#manifest(tag, `${OCI}.manifest.v1+json`, { config, layers, ...fields })).digest;
  }

  async #image(tag: string | undefined, options: ImageOptions): Promise<Descriptor> {
    const { created = new Date().toISOString(), labels, annotations } = options;
    const rootfs = { type: "layers", diff_ids: [] };
    const config = await this.#blob(
      `${OCI}.config.v1+json`,
      json({ ...platformOf(options), created, config: { Labels: labels }, rootfs }),
    );
    return this.#manifest(tag, `${OCI}.manifest.v1+json`, { config, layers: [], annotations });
  }

  async #manifest(tag: string | undefined, mediaType: string, fields: object): Promise<Descriptor> {
    const body = json({ schemaVersion: 2, mediaType, ...fields });
    const descriptor = describe(mediaType, body);
    await this.#send("PUT", new URL(`manifests/${tag ?? descriptor.digest}`, this.#base), body, mediaType);
    return descriptor;
  }

  async #blob(mediaType: string, body: Buffer): Promise<Descriptor> {
    const descriptor = describe(mediaType, body);
    if (this.#blobs.has(descriptor.digest)) return descriptor;
    const started = await this.#send("POST", new URL("blobs/uploads/", this.#base), Buffer.alloc(0));
    const upload = new URL(started.get("location") ?? "", this.#base);
    upload.searchParams.set("digest", descriptor.digest);
    await this.#send("PUT", upload, body);
    this.#blobs.add(descriptor.digest);
    return descriptor;
  }

  async #send(method: string, url: URL, body: Buffer, type = "application/octet-stream"): Promise<Headers> {
    const response = await fetch(url, { method, body, headers: { ...this.#headers, "content-type": type } });
    const answer = await response.text();
    if (!response.ok) throw new Error(`cannot push to ${this.name}: ${response.status} ${answer.trim()}`);
    return response.headers;
  }
}

function platformOf({ platform = "linux/amd64" }: ImageOptions): object {
  const [os, architecture, variant] = platform.split("/");
  return { os, architecture, variant };
}

function describe(mediaType: string, body: Buffer): Descriptor {
  return {
    mediaType,
    digest: `sha256:${createHash("sha256").update(body).digest("hex")}`,
    size: body.length,
  };
}

function json(value: object): Buffer {
  return Buffer.from(JSON.stringify(value));
}
