import { type Application, KARGO, type Ref } from "@slipway/resources";

/** The Stages that an Application allows to update it. */
export function stagesAuthorizedBy({ metadata }: Application): Ref[] {
  return (metadata.annotations?.[KARGO.authorizedStage] ?? "").split(",").flatMap((entry) => {
    const [namespace, name, ...rest] = entry.split(":").map((part) => part.trim());
    return namespace && name && rest.length === 0 ? [{ namespace, name }] : [];
  });
}
