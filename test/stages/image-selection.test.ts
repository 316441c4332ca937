import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { inlineWorkers } from "@slipway/workers/testing";
import { NO_CREDENTIAL } from "../../services/stages/src/clients/credentials/testing/none.ts";
import { discover } from "../../services/stages/src/reconcilers/warehouses/discover.ts";
import { parseSpec } from "../../services/stages/src/reconcilers/warehouses/spec.ts";
import { TASKS } from "../../services/stages/src/tasks.ts";
import { describeWithSandbox } from "../support/index.ts";
import { registryProxy } from "../support/registry-proxy.ts";

const CREATED = "org.opencontainers.image.created";
const IMAGE_CONFIG = "application/vnd.oci.image.config.v1+json";
const TAR = "application/vnd.oci.image.layer.v1.tar+gzip";
const day = (n) => new Date(Date.UTC(2025, 0, n)).toISOString().replace(".000", "");

async function find(repoURL, imageSelectionStrategy, fields = {}) {
  const spec = parseSpec({ subscriptions: [{ image: { repoURL, imageSelectionStrategy, ...fields } }] });
  const { artifacts, ties } = await discover(spec, {
    project: "project",
    findCredential: async () => NO_CREDENTIAL,
    settings: { workDir: process.env.TEST_SCRATCH },
    offload: inlineWorkers(TASKS).offload,
    signal: new AbortController().signal,
  });
  const { references } = artifacts.images[0];
  return { references, tags: references.map(({ tag }) => tag), tied: ties.flatMap(({ tags }) => tags) };
}

describeWithSandbox("choosing an image in a real registry", () => {
  let registry;
  beforeAll(async () => void (registry = await startRegistry()));
  afterAll(() => registry?.close());

  describe("what is no image", () => {
    let web;
    beforeAll(async () => {
      web = registry.repository("signed");
      const digest = await web.pushImage("1.0.0", { created: day(1) });
      const subject = { mediaType: "application/vnd.oci.image.manifest.v1+json", digest, size: 1 };
      await Promise.all([
        // These two are images in all but their tags.
        web.pushImage(digest.replace(":", "-")),
        web.pushImage(`${digest.replace(":", "-")}.sbom`),
        web.pushArtifact("2.0.0", IMAGE_CONFIG, "application/vnd.dev.cosign.simplesigning.v1+json"),
        web.pushArtifact("3.0.0", IMAGE_CONFIG, TAR, { subject }),
        web.pushArtifact("4.0.0", IMAGE_CONFIG, TAR, { artifactType: "application/spdx+json" }),
        web.pushArtifact("5.0.0", "application/vnd.oci.empty.v1+json", TAR),
        web.pushChart("6.0.0"),
        web.pushIndex("7.0.0", [{ platform: "unknown/unknown" }]),
        web.pushImage("8.0.0", { platform: "unknown/unknown" }),
      ]);
    });

    test.each(["SemVer", "Lexical", "NewestBuild"])("is passed over by %s", async (strategy) => {
      expect((await find(web.name, strategy)).tags).toEqual(["1.0.0"]);
    });

    test("is passed over by Digest", async () => {
      expect((await find(web.name, "Digest", { constraint: "2.0.0" })).tags).toEqual([]);
    });

    test.each([TAR, "application/vnd.docker.image.rootfs.diff.tar.gzip"])(
      "does not include an image of %s",
      async (layer) => {
        const layered = registry.repository("layered");
        const digest = await layered.pushArtifact("1.0.0", IMAGE_CONFIG, layer);
        expect((await find(layered.name, "SemVer")).references).toMatchObject([{ digest }]);
      },
    );
  });

  describe("NewestBuild", () => {
    const base = { [CREATED]: day(1) };
    test.each([
      ["a label is inherited", (n) => ({ created: day(n), labels: base })],
      ["an annotation is inherited", (n) => ({ created: day(n), annotations: base })],
      [
        "the build is reproducible",
        (n) => ({ created: "1970-01-01T00:00:00Z", labels: { [CREATED]: day(n) } }),
      ],
      [
        "only the older label is set anew",
        (n) => ({ created: day(1), labels: { ...base, "org.label-schema.build-date": day(n) } }),
      ],
    ])("takes the later time when %s", async (name, built) => {
      const web = registry.repository(name.replaceAll(" ", "-"));
      await Promise.all([
        web.pushImage("c", built(2)),
        web.pushImage("b", built(3)),
        web.pushIndex("a", [built(4)], base),
      ]);
      expect(await find(web.name, "NewestBuild")).toMatchObject({
        references: [4, 3, 2].map((n) => ({ createdAt: day(n) })),
        tags: ["a", "b", "c"],
        tied: [],
      });
    });

    test("reports a tie between builds, but none between the tags of one build or between older ones", async () => {
      const web = registry.repository("tied");
      const [first, second] = ["1", "2"].map((revision) => ({ created: day(1), labels: { revision } }));
      await Promise.all([
        web.pushImage("a", first),
        web.pushImage("latest", first),
        web.pushIndex("wrapped", [first]),
      ]);
      expect((await find(web.name, "NewestBuild")).tied).toEqual([]);
      await web.pushImage("b", second);
      expect((await find(web.name, "NewestBuild", { discoveryLimit: 1 })).tied).toEqual(["a", "b"]);
      await web.pushImage("c", { created: day(2) });
      expect((await find(web.name, "NewestBuild")).tied).toEqual([]);
    });
  });

  describe("20 tags of 8 platforms", () => {
    const ARCHITECTURES = ["amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64", "mips64le"];
    beforeAll(async () => {
      const wide = registry.repository("wide");
      // Each tag has manifests of its own. They share configs, which makes them quick to push.
      const push = (n) =>
        wide.pushIndex(
          `1.${n + 9}.0`,
          ARCHITECTURES.map((each) => ({
            platform: `linux/${each}`,
            created: day(1),
            annotations: { [CREATED]: day(n) },
          })),
        );
      await push(1);
      await Promise.all(Array.from({ length: 19 }, (_, index) => push(index + 2)));
    });

    /** A new address, of which nothing is remembered, that grants this many pulls. */
    async function metered(allowance) {
      const proxy = await registryProxy(registry.host);
      const meter = { repoURL: `${proxy.host}/wide`, pulls: 0, allowance };
      proxy.intercept = ({ method, url }, response) => {
        if (method !== "GET" || !url.includes("/manifests/")) return;
        if (meter.pulls < meter.allowance) meter.pulls++;
        else response.writeHead(429, { "retry-after": "21600" }).end();
      };
      return meter;
    }

    test.each([
      ["SemVer", {}, 2],
      ["Lexical", {}, 2],
      ["SemVer", { platform: "linux/s390x" }, 21],
      ["NewestBuild", {}, 40],
    ])("%s with %j pulls %i manifests, once", async (strategy, fields, pulls) => {
      const meter = await metered(Infinity);
      const found = await find(meter.repoURL, strategy, fields);
      expect([found.tags.length, meter.pulls]).toEqual([20, pulls]);
      expect(found.references[0]).toMatchObject({ tag: "1.29.0", createdAt: day(20) });
      expect([await find(meter.repoURL, strategy, fields), meter.pulls]).toEqual([found, pulls]);
    });

    test("a rate limit on older tags only shortens the list", async () => {
      const { repoURL } = await metered(2);
      expect((await find(repoURL, "SemVer", { platform: "linux/arm64" })).tags).toEqual(["1.29.0"]);
    });

    test("a rate limit never lets an older tag pass for the newest", async () => {
      await expect(find((await metered(1)).repoURL, "SemVer")).rejects.toThrow("rate-limiting");
      const meter = await metered(30);
      await expect(find(meter.repoURL, "NewestBuild")).rejects.toThrow("rate-limiting");
      meter.allowance += 30;
      expect((await find(meter.repoURL, "NewestBuild")).tags[0]).toBe("1.29.0");
    });
  });
});
