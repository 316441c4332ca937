import { KARGO, type Promotion, type PromotionStatus } from "@slipway/resources";

interface Circumstances {
  readonly freight?: PromotionStatus["freight"];
  readonly freightAlias?: string | undefined;
  readonly stepAlias?: string;
  readonly uiBaseUrl?: string;
}

/** The variable `ctx` of a step's expressions. */
export function contextOf(
  {
    metadata: { namespace = "", name, annotations },
    spec,
  }: {
    readonly metadata: Pick<Promotion["metadata"], "namespace" | "name" | "annotations">;
    readonly spec: Promotion["spec"];
  },
  { freight, freightAlias = "", stepAlias = "", uiBaseUrl = "" }: Circumstances,
): object {
  return {
    project: namespace,
    stage: spec.stage,
    promotion: name,
    uiBaseUrl,
    targetFreight: {
      name: freight?.name ?? "",
      alias: freightAlias,
      origin: { name: freight?.origin?.name ?? "" },
    },
    meta: {
      promotion: {
        actor: actorIn(annotations?.[KARGO.createActor]),
        rollback: annotations?.[KARGO.rollback] === "true",
      },
      step: { alias: stepAlias },
    },
  };
}

/** `email:ada@example.com` is `ada@example.com`. As in Kargo, a name with more colons, a ServiceAccount's, stays whole. */
export function actorIn(annotation = ""): string {
  return annotation === "unknown actor" ? "" : annotation.replace(/^[^:]*:(?=[^:]*$)/, "");
}
