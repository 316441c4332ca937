import { Group, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import type { Pipeline, Promotion, Stage } from "@slipway/api/stages";
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { call } from "../client/calls.ts";
import { useLatest } from "../client/live.ts";
import { Measurements } from "../measurements/charts.tsx";
import { Action, unlessChanged } from "../parts/action.tsx";
import { Aside, Loaded, Panel, StaleBus } from "../parts/frames.tsx";
import { State } from "../parts/state.tsx";
import { TimelinePanel } from "../timeline.tsx";
import { Why } from "../why.tsx";
import { FreightTable } from "./freight.tsx";
import { Graph } from "./graph.tsx";

export function PipelinePage({
  project,
  chosen,
}: {
  project: string;
  chosen: string | undefined;
}): ReactNode {
  const live = useLatest("stages.watchPipeline", { project });
  return (
    <Stack>
      <Title order={1} size="h2">
        {project}
      </Title>
      <Loaded live={live}>
        {({ pipeline }) => pipeline && <Details pipeline={pipeline} chosen={chosen} />}
      </Loaded>
    </Stack>
  );
}

function Details({ pipeline, chosen }: { pipeline: Pipeline; chosen: string | undefined }): ReactNode {
  const [, go] = useLocation();
  const { project, stages, freight, stale } = pipeline;
  const stage = stages.find(({ name }) => name === chosen) ?? stages.at(-1);
  if (stage === undefined) return <Aside>This Project has no Stages.</Aside>;
  const subject = { kind: "Stage", namespace: project, name: stage.name };
  const promotion = stage.currentPromotion ?? stage.lastPromotion;
  const run = stage.verification?.analysisRun;
  return (
    <>
      {stale && <StaleBus />}
      <Graph
        pipeline={pipeline}
        chosen={stage.name}
        onChoose={(name) => go(`/pipelines/${project}/${name}`, { replace: true })}
      />
      <Group>
        <Title order={2} size="h3">
          {stage.name}
        </Title>
        <Actions key={stage.name} stage={stage} />
      </Group>
      <Why subject={subject} />
      <FreightTable freight={freight} stage={stage} />
      <SimpleGrid cols={{ base: 1, md: run ? 2 : 1 }}>
        {promotion && <PromotionSteps promotion={promotion} />}
        {run && <Verification namespace={project} name={run} />}
      </SimpleGrid>
      <TimelinePanel {...subject} />
    </>
  );
}

function Actions({ stage: { project, name, currentPromotion, verification } }: { stage: Stage }): ReactNode {
  const isVerifying = ["Pending", "Running"].includes(verification?.phase ?? "");
  return (
    <Group ml="auto" gap="xs">
      <Action
        label="Verify again"
        variant="default"
        question={`Verify ${name} again?`}
        consequence="A new AnalysisRun measures the Freight that is there now."
        isOffered={Boolean(verification?.analysisRun) && !isVerifying && !currentPromotion}
        about={verification?.id ?? ""}
        act={() => call("stages.reverify", { project, stage: name }).then(unlessChanged)}
      />
      <Action
        label="Abort verification"
        color="red"
        variant="light"
        question={`Abort the verification of ${name}?`}
        consequence="It then counts as failed."
        isOffered={isVerifying}
        about={verification?.id ?? ""}
        act={() => call("stages.abortVerification", { project, stage: name }).then(unlessChanged)}
      />
      <Action
        label="Abort Promotion"
        color="red"
        variant="light"
        question={`Abort the Promotion to ${name}?`}
        consequence="It stops where it is, and so does an Argo CD sync that it waits for. Nothing that it has done is undone."
        isOffered={currentPromotion !== undefined}
        about={currentPromotion?.name ?? ""}
        act={() =>
          call("stages.abortPromotion", { project, name: currentPromotion?.name ?? "" }).then(unlessChanged)
        }
      />
    </Group>
  );
}

/** Watches the Promotion itself, because the Stage's copy has no steps. The Promotion may have been deleted. */
function PromotionSteps({ promotion: { project, name, phase, actor } }: { promotion: Promotion }): ReactNode {
  const steps = useLatest("stages.watchPromotion", { project, name }).value?.promotion?.steps ?? [];
  return (
    <Panel
      title="Latest Promotion"
      aside={
        <Group gap="xs">
          <Aside>
            {name}
            {actor && `, by ${actor}`}
          </Aside>
          <State state={phase} />
        </Group>
      }
    >
      <Stack gap={6}>
        {steps.map(({ alias, uses, status, message }) => (
          <Group key={alias} gap="xs" wrap="nowrap">
            <Group w={110} style={{ flexShrink: 0 }}>
              <State state={status || "Pending"} size="sm" />
            </Group>
            <Text size="sm" style={{ whiteSpace: "nowrap" }}>
              {uses}
            </Text>
            <Aside>{message}</Aside>
          </Group>
        ))}
      </Stack>
    </Panel>
  );
}

function Verification(ref: { namespace: string; name: string }): ReactNode {
  const run = useLatest("runs.getAnalysisRun", ref).value?.run;
  return run && <Measurements runs={[run]} />;
}
