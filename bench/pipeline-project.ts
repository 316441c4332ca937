import { hash } from "node:crypto";
import type { KubeClient } from "@slipway/kube";
import { Freight, keyOf, Project, ProjectConfig, Stage, Warehouse } from "@slipway/resources";
import type { GitRepository, GitServer } from "@slipway/sandbox/servers/git";
import { freightId } from "../services/stages/src/model/freight-identity.ts";
import type { Follower } from "./follower.ts";
import { untilAdmitted } from "./peers/kargo.ts";
import { timed } from "./statistics.ts";

const STAGES = ["test", "staging", "production"];
const origin = { kind: "Warehouse", name: "app" } as const;

export interface Ports {
  readonly client: KubeClient;
  readonly projects: Follower<Project>;
  readonly freight: Follower<Freight>;
  readonly git: GitServer;
}

/** A Project with a repository of its own, and a line of Stages that each write the Freight's commit into it. */
export class PipelineProject {
  readonly #namespace: string;
  readonly #repository: GitRepository;
  readonly #ports: Ports;
  #releases = 0;

  private constructor(namespace: string, repository: GitRepository, ports: Ports) {
    this.#namespace = namespace;
    this.#repository = repository;
    this.#ports = ports;
  }

  static async create(namespace: string, ports: Ports): Promise<PipelineProject> {
    const { client, projects, git } = ports;
    const files = STAGES.map(
      (stage) => [`${stage}/values.yaml`, "replicas: 3\napp:\n  commit: none\n"] as const,
    );
    const repository = await git.createRepository(namespace, Object.fromEntries(files));
    await client.create(Project, { metadata: { name: namespace } });
    await projects.until(keyOf({ name: namespace }), ({ status }) => isReady(status));

    const promotionPolicies = STAGES.map((name) => ({ stageSelector: { name }, autoPromotionEnabled: true }));
    await untilAdmitted(() =>
      client.create(ProjectConfig, { metadata: { namespace, name: namespace }, spec: { promotionPolicies } }),
    );
    // The benchmark makes the Freight, so that no time goes to discovery.
    const subscriptions = [{ git: { repoURL: repository.url, branch: "main" } }];
    await untilAdmitted(() =>
      client.create(Warehouse, {
        metadata: { namespace, name: origin.name },
        spec: { freightCreationPolicy: "Manual", interval: "24h0m0s", subscriptions },
      }),
    );
    const promotionTemplate = { spec: { vars: [{ name: "repo", value: repository.url }], steps: STEPS } };
    for (const [index, name] of STAGES.entries()) {
      const sources = index === 0 ? { direct: true } : { stages: STAGES.slice(index - 1, index) };
      const spec = { requestedFreight: [{ origin, sources }], promotionTemplate };
      await untilAdmitted(() => client.create(Stage, { metadata: { namespace, name }, spec }));
    }
    return new PipelineProject(namespace, repository, ports);
  }

  /** Resolves with the milliseconds from creating new Freight until the last Stage has verified it. */
  release(): Promise<number> {
    const { client, freight } = this.#ports;
    this.#releases++;
    const contents = { commits: [{ repoURL: this.#repository.url, branch: "main", id: this.#commit }] };
    const metadata = { namespace: this.#namespace, name: freightId(origin, contents) };
    return timed(async () => {
      const created = await client.create(Freight, { metadata, origin, ...contents });
      await freight.until(keyOf(created.metadata), ({ status }) =>
        STAGES.every((stage) => status?.verifiedIn?.[stage]),
      );
    });
  }

  /** Throws unless each Promotion has pushed one commit, and each Stage's file has the last release. */
  async check(): Promise<void> {
    const [commits, files] = [await this.#repository.log(), await this.#repository.files()];
    const isReleased = Object.values(files).every((text) => text.includes(this.#commit));
    if (!isReleased || commits.length !== 1 + this.#releases * STAGES.length)
      throw new Error(`the repository of ${this.#namespace} is not as its Promotions should have left it`);
  }

  get #commit(): string {
    return hash("sha1", `release ${this.#releases}`);
  }
}

const STEPS = [
  {
    uses: "git-clone",
    config: { repoURL: "${{ vars.repo }}", checkout: [{ branch: "main", path: "./src" }] },
  },
  {
    uses: "yaml-update",
    as: "update",
    config: {
      path: "./src/${{ ctx.stage }}/values.yaml",
      updates: [{ key: "app.commit", value: "${{ commitFrom(vars.repo).ID }}" }],
    },
  },
  { uses: "git-commit", config: { path: "./src", message: "${{ outputs.update.commitMessage }}" } },
  { uses: "git-push", config: { path: "./src" } },
];

function isReady({ conditions = [] }: Project["status"] = {}): boolean {
  return conditions.some(({ type, status }) => type === "Ready" && status === "True");
}
