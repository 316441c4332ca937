// Every set of conditions that a Warehouse can show.
import type { DiscoveredArtifacts, StandardCondition, WantedCondition } from "@slipway/resources";
import { conditionMessage } from "../../model/condition-message.ts";
import type { Tie } from "./discover.ts";

const TAGS_SHOWN = 5;

export type Condition = WantedCondition<StandardCondition>;

function readyAndHealthy(
  status: Condition["status"],
  ready: string,
  healthy: string,
  text: string,
): Condition[] {
  const message = conditionMessage(text);
  return [
    { type: "Ready", status: status === "True" ? "True" : "False", reason: ready, message },
    { type: "Healthy", status, reason: healthy, message },
  ];
}

export const IN_PROGRESS = readyAndHealthy(
  "Unknown",
  "DiscoveryInProgress",
  "Pending",
  "Looking for artifacts",
);
export const SUCCEEDED = readyAndHealthy(
  "True",
  "ArtifactsDiscovered",
  "ReconciliationSucceeded",
  "Every subscription has artifacts",
);

export function invalid(reason: "InvalidSpec" | "NotInProject", message: string): Condition[] {
  return readyAndHealthy("False", reason, reason, message);
}

export function discoveryFailed(message: string): Condition[] {
  return readyAndHealthy("False", "DiscoveryFailure", "DiscoveryFailed", message);
}

export function criteriaFailed(message: string): Condition[] {
  return readyAndHealthy("False", "CriteriaEvaluationFailed", "CriteriaEvaluationFailed", message);
}

export function creationFailed(message: string): Condition[] {
  return readyAndHealthy("False", "FreightCreationFailure", "FreightCreationFailed", message);
}

/** About the first subscription that found nothing, if there is one. */
export function nothingFound({ git, images, charts }: DiscoveredArtifacts): Condition[] | undefined {
  const [first] = [
    ...(git ?? []).flatMap(({ repoURL, commits }) => (commits?.length ? [] : { what: "Commits", repoURL })),
    ...(images ?? []).flatMap(({ repoURL, references }) =>
      references?.length ? [] : { what: "ImageReferences", repoURL },
    ),
    ...(charts ?? []).flatMap(({ repoURL, name, versions }) =>
      versions?.length ? [] : { what: "ChartVersions", repoURL: name ? `${name} at ${repoURL}` : repoURL },
    ),
  ];
  return (
    first &&
    readyAndHealthy(
      "False",
      `Missing${first.what}`,
      `No${first.what}Discovered`,
      `Nothing in ${first.repoURL} matches the subscription`,
    )
  );
}

export function tied({ repoURL, tags }: Tie): Condition[] {
  const more = tags.length > TAGS_SHOWN ? ` and ${tags.length - TAGS_SHOWN} more` : "";
  return readyAndHealthy(
    "False",
    "NewestBuildTied",
    "NewestBuildTied",
    `Cannot tell the newest image of ${repoURL}: ${tags.slice(0, TAGS_SHOWN).join(", ")}${more} are different images with the same build time. ` +
      "Give each build its own org.opencontainers.image.created, filter the tags, or use another imageSelectionStrategy",
  );
}

export function criteria(hold: boolean): Condition {
  const type = "FreightCreationCriteriaSatisfied";
  return hold
    ? { type, status: "True", reason: "CriteriaSatisfied", message: "The newest artifacts meet the criteria" }
    : {
        type,
        status: "False",
        reason: "CriteriaNotSatisfied",
        message: "The newest artifacts do not meet the criteria",
      };
}

export function freightCreated(name: string, isNew: boolean): Condition {
  const type = "FreightCreated";
  return isNew
    ? { type, status: "True", reason: "NewFreight", message: `Created Freight ${name}` }
    : {
        type,
        status: "False",
        reason: "AlreadyExists",
        message: `Freight ${name} already has the newest artifacts`,
      };
}

/** Whether a Ready condition with this reason came from a discovery that ran to its end. */
export function isConclusive(reason: string | undefined): boolean {
  return /^(?:ArtifactsDiscovered|CriteriaEvaluationFailed|FreightCreationFailure|NewestBuildTied|Missing\w+)$/.test(
    reason ?? "",
  );
}
