// Whoever may view Jobs or pods can read their specs, so a Job gets a reference to each secret arg, and not its value.
import type { Argument, JobMetric, Metric } from "@slipway/resources";
import { ArgumentError, mapStrings, replacePlaceholders } from "../../../templates/args.ts";

type JobSpec = JobMetric["spec"];
type Container = NonNullable<JobSpec["template"]["spec"]>["containers"][number];

interface SecretArg {
  readonly name: string;
  /** The environment variable through which containers get it. */
  readonly variable: string;
  readonly secretKeyRef: { readonly name: string; readonly key: string };
}

/**
 * Rewrites a Job metric whose args are not filled in yet, so that the kubelet puts in the secret ones.
 * Throws `ArgumentError` for one that is used where the kubelet would not.
 */
export function withSecretReferences(metric: Metric, args: readonly Argument[] = []): Metric {
  const { job } = metric.provider;
  const secrets = args
    .flatMap(({ name, valueFrom: { secretKeyRef } = {} }) => (secretKeyRef ? [{ name, secretKeyRef }] : []))
    .map((secret, index) => ({ ...secret, variable: `SLIPWAY_SECRET_${index + 1}` }));
  if (job === undefined || secrets.length === 0) return metric;

  const rewritten = { ...job, spec: specReferring(job.spec, secrets) };
  mapStrings(rewritten, (text) =>
    replacePlaceholders(text, (placeholder) => {
      const secret = secretIn(placeholder, secrets);
      if (secret === undefined) return "";
      throw new ArgumentError(
        `the arg "${secret.name}" is from a Secret, so a Job can use it only in a container's command, args or env`,
      );
    }),
  );
  return { ...metric, provider: { ...metric.provider, job: rewritten } };
}

function specReferring(spec: JobSpec, secrets: readonly SecretArg[]): JobSpec {
  // A run that was stored without a schema may lack these. The API server will say so.
  const pod = (spec as Partial<JobSpec>).template?.spec;
  if (pod?.containers === undefined) return spec;
  const inEach = (list: readonly Container[]): Container[] =>
    list.map((container) => referring(container, secrets));
  const lists = {
    containers: inEach(pod.containers),
    ...(pod.initContainers && { initContainers: inEach(pod.initContainers) }),
  };
  return { ...spec, template: { ...spec.template, spec: { ...pod, ...lists } } };
}

function referring(container: Container, secrets: readonly SecretArg[]): Container {
  const used = new Set<SecretArg>();
  const refer = (text: string): string =>
    replacePlaceholders(text, (placeholder, before) => {
      const secret = secretIn(placeholder, secrets);
      if (secret === undefined) return `{{${placeholder}}}`;
      used.add(secret);
      return `${endsInLoneDollar(before) ? "$" : ""}$(${secret.variable})`;
    });

  const [command, args] = [container.command?.map(refer), container.args?.map(refer)];
  const env =
    container.env?.map((each) => ({ ...each, ...(each.value && { value: refer(each.value) }) })) ?? [];
  if (used.size === 0) return container;
  // A variable can refer only to those before it.
  const references = [...used].map(({ variable, secretKeyRef }) => ({
    name: variable,
    valueFrom: { secretKeyRef },
  }));
  return { ...container, ...(command && { command }), ...(args && { args }), env: [...references, ...env] };
}

function secretIn(placeholder: string, secrets: readonly SecretArg[]): SecretArg | undefined {
  return secrets.find(({ name }) => placeholder.trim() === `args.${name}`);
}

/** The kubelet reads `$$` as one dollar sign, so a lone one would escape the reference after it. */
function endsInLoneDollar(text: string): boolean {
  let count = 0;
  while (text.at(-1 - count) === "$") count++;
  return count % 2 === 1;
}
