import { expect } from "@jest/globals";
import { AnalysisTemplate, Freight, ProjectConfig, Promotion, Stage } from "@slipway/resources";
import { serveHttp } from "./http.ts";
import type { Namespace } from "./namespace.ts";
import { freightDraft } from "./project.ts";
import { eventually } from "./wait.ts";

export const IMAGE = "registry.test/shop";

export const from = (sources: object, warehouse = "app") => ({
  origin: { kind: "Warehouse", name: warehouse },
  sources,
});
export const running = (...steps: object[]) => ({ promotionTemplate: { spec: { steps } } });

/** By default its one step does nothing. */
export function createStage(
  ns: Namespace,
  name: string,
  sources: object = { direct: true },
  spec: object = {},
) {
  const idle = running({ uses: "compose-output", config: { done: true } });
  return ns.create(Stage, {
    metadata: { name },
    spec: { requestedFreight: [from(sources)], ...idle, ...spec },
  });
}

export async function createFreight(ns: Namespace, tag: string, warehouse = "app") {
  return (await ns.create(Freight, freightDraft(warehouse, { images: [{ repoURL: IMAGE, tag }] }))).metadata
    .name;
}

export function autoPromoteTo(ns: Namespace, ...stages: string[]) {
  const promotionPolicies = stages.map((name) => ({ stageSelector: { name }, autoPromotionEnabled: true }));
  return ns.create(ProjectConfig, { metadata: { name: ns.name }, spec: { promotionPolicies } });
}

export function createPromotion(ns: Namespace, name: string, stage: string, freight: string) {
  return ns.create(Promotion, { metadata: { name }, spec: { stage, freight } });
}

/** Promotes, and waits until the Stage has recorded the success. */
export async function promote(ns: Namespace, name: string, stage: string, freight: string) {
  await createPromotion(ns, name, stage, freight);
  return ns.expectToReach(Stage, stage, {
    status: { lastPromotion: { name, status: { phase: "Succeeded" } } },
  });
}

export async function promotionsTo(ns: Namespace, stage: string) {
  return (await ns.list(Promotion)).filter(({ spec }) => spec.stage === stage);
}

export function expectReady(ns: Namespace, stage: string, reason: string) {
  return eventually(async () => {
    const found = await ns.get(Stage, stage);
    expect(found?.status?.conditions).toContainEqual(expect.objectContaining({ type: "Ready", reason }));
    return found!;
  });
}

/** Returns once the Stage has had a whole pass over what is stored now, so that what it did not do can be checked. */
export async function reconciled(ns: Namespace, stage: string) {
  const token = String(performance.now());
  await ns.patch(Stage, stage, { metadata: { annotations: { "kargo.akuity.io/refresh": token } } });
  return ns.expectToReach(Stage, stage, { status: { lastHandledRefresh: token } });
}

/** A server that keeps each request waiting until the test answers it. */
export async function blockingServer() {
  const waiting: ((ok: boolean) => void)[] = [];
  const paths: (string | undefined)[] = [];
  const server = await serveHttp((request, response) => {
    paths.push(request.url);
    waiting.push((ok) => response.setHeader("content-type", "application/json").end(JSON.stringify({ ok })));
  });
  const asked = () => eventually(() => expect(waiting).not.toEqual([]));
  async function answer(ok: boolean) {
    await asked();
    waiting.shift()!(ok);
  }
  return { url: server.url, paths, asked, answer };
}

/** The `verification` of a Stage whose runs ask this server, once each, about the image's tag. */
export async function verifiedBy(ns: Namespace, url: string) {
  const web = { url: `${url}/{{args.tag}}`, jsonPath: "{$.ok}", timeoutSeconds: 300 };
  const metrics = [{ name: "ok", successCondition: "result == true", provider: { web } }];
  await ns.create(AnalysisTemplate, {
    metadata: { name: "smoke" },
    spec: { args: [{ name: "tag" }], metrics },
  });
  const args = [{ name: "tag", value: `\${{ imageFrom("${IMAGE}").Tag }}` }];
  return { verification: { analysisTemplates: [{ name: "smoke" }], args } };
}
