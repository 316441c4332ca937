import { Alert, Grid, Group, Stack, Title } from "@mantine/core";
import type { Rollout } from "@slipway/api/analysis";
import type { ReactNode } from "react";
import { call } from "../client/calls.ts";
import { useLatest } from "../client/live.ts";
import { Measurements } from "../measurements/charts.tsx";
import { Action, unlessChanged } from "../parts/action.tsx";
import { Aside, Loaded, StaleBus } from "../parts/frames.tsx";
import { State } from "../parts/state.tsx";
import { TimelinePanel } from "../timeline.tsx";
import { Why } from "../why.tsx";
import { Steps, Traffic } from "./progress.tsx";
import { Revisions } from "./revisions.tsx";

export function RolloutPage({ namespace, name }: { namespace: string; name: string }): ReactNode {
  return (
    <Loaded live={useLatest("rollouts.watchRollout", { namespace, name })}>
      {({ rollout }) => rollout && <Details rollout={rollout} />}
    </Loaded>
  );
}

function Details({ rollout }: { rollout: Rollout }): ReactNode {
  const { namespace, name, phase, strategy, revisions } = rollout;
  const subject = { kind: "Rollout", namespace, name };
  const [latest] = revisions;
  const runs = [
    ...(latest?.analysisRuns ?? []),
    ...(latest?.experiments ?? []).flatMap(({ analysisRuns }) => analysisRuns),
  ];
  return (
    <>
      <Group>
        <Title order={1} size="h2">
          {name}
        </Title>
        <State state={phase} size="lg" />
        <Aside>
          {strategy === "Canary" ? "Canary" : "Blue-green"} in {namespace}
        </Aside>
        <Actions rollout={rollout} />
      </Group>
      {rollout.stale && <StaleBus />}
      {!rollout.handled && (
        <Alert color="gray" py="xs">
          Left to another controller: {rollout.scope}.
        </Alert>
      )}
      <Why subject={subject} />
      <Grid>
        {strategy === "Canary" && (
          <Grid.Col span={{ base: 12, md: 3.5 }}>
            <Stack>
              <Traffic rollout={rollout} />
              {rollout.steps.length > 0 && <Steps rollout={rollout} />}
            </Stack>
          </Grid.Col>
        )}
        <Grid.Col span={{ base: 12, md: strategy === "Canary" ? 8.5 : 12 }}>
          <Stack>
            {runs.length > 0 && <Measurements runs={runs} />}
            <Revisions revisions={revisions} />
          </Stack>
        </Grid.Col>
      </Grid>
      <TimelinePanel {...subject} />
    </>
  );
}

function Actions({ rollout }: { rollout: Rollout }): ReactNode {
  const { namespace, name, aborted, phase, currentStep, steps, revisions, promoteEffect } = rollout;
  const ref = { namespace, name, expectedRevision: rollout.revision };
  const isUpdating = revisions.some(({ roles }) => roles.length > 0 && !roles.includes("stable"));
  const revision = String(rollout.revision);
  const step = steps[currentStep];
  const promote = (how: {
    full?: true;
    skipCurrentStep?: true;
    expectedStep?: number;
  }): Promise<string | undefined> =>
    call("rollouts.promoteRollout", {
      ...ref,
      full: false,
      skipCurrentStep: false,
      force: false,
      ...how,
    }).then(unlessChanged);
  return (
    <Group ml="auto" gap="xs">
      <Action
        label="Promote"
        question={`Promote ${name}?`}
        consequence={promoteEffect && `This will ${promoteEffect}.`}
        isOffered={promoteEffect !== ""}
        about={`${revision} ${currentStep} ${promoteEffect}`}
        act={() => promote({ expectedStep: currentStep })}
      />
      <Action
        label="Skip step"
        variant="default"
        question={`Skip step ${currentStep + 1} of ${name}?`}
        consequence={`The update goes on without waiting for this ${step?.kind} step, which is recorded as waived.`}
        isOffered={isUpdating && !aborted && phase !== "Paused" && step !== undefined}
        about={`${revision} ${currentStep}`}
        act={() => promote({ skipCurrentStep: true, expectedStep: currentStep })}
      />
      <Action
        label="Retry"
        question={`Retry ${name}?`}
        consequence={`The update to revision ${revision} starts again from its first step.`}
        isOffered={aborted}
        about={revision}
        act={() => call("rollouts.retryRollout", ref).then(unlessChanged)}
      />
      <Action
        label="Promote in full"
        variant="default"
        question={`Promote ${name} in full?`}
        consequence={`Revision ${revision} gets all traffic, and its remaining steps, pauses and analysis are waived.`}
        isOffered={isUpdating}
        about={revision}
        act={() => promote({ full: true })}
      />
      <Action
        label="Abort"
        color="red"
        variant="light"
        question={`Abort ${name}?`}
        consequence="All traffic goes back to the stable revision. The manifest stays as it is."
        isOffered={isUpdating && !aborted}
        about={revision}
        act={() => call("rollouts.abortRollout", ref).then(unlessChanged)}
      />
    </Group>
  );
}
