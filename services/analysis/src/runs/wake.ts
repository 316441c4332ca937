import { controllerOf, Job, JobPod, keyOf } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { RunPorts } from "./observe.ts";
import { runOf } from "./providers/job/identity.ts";

export function watch({ cluster, background }: RunPorts, wake: Wake): void {
  function wakeRunOf(job: Job | undefined): void {
    const ref = job && runOf(job);
    if (ref) wake(keyOf(ref));
  }

  background.onReport(wake);
  cluster.onChange(Job, ({ object }) => wakeRunOf(object));
  cluster.onChange(JobPod, ({ object: pod }) => {
    const owner = controllerOf(pod);
    if (owner?.kind === Job.kind)
      wakeRunOf(cluster.peekAt(Job, { namespace: pod.metadata.namespace, name: owner.name }));
  });
}
