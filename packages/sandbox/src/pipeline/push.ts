import { layoutOf } from "../cluster/layout.ts";
import { runningAs } from "../cluster/supervise.ts";
import { behaviourOf, SIM_ERROR_RATE } from "../node/behaviour.ts";
import { type ImageOptions, RegistryRepository } from "../servers/registry-repository.ts";
import { pipelineVariables, readPipeline } from "./addresses.ts";

const COMPONENT = "[a-z\\d]+(?:(?:[._]|__|-+)[a-z\\d]+)*";
const NAME_AND_TAG = new RegExp(`^(${COMPONENT}(?:/${COMPONENT})*):(\\w[\\w.-]{0,127})$`);

/** Pushes `NAME:TAG` to the sandbox's registry, and returns the image's full name. */
export async function push(dir: string, image: string, errorRate: string): Promise<string> {
  const [, name, tag] = NAME_AND_TAG.exec(image) ?? [];
  if (name === undefined || tag === undefined)
    throw new Error(`"${image}" is not NAME:TAG, such as checkout:1.0.0; leave out the registry's address`);
  const options = simulatedImage(errorRate);
  if (behaviourOf(options.annotations).errors.length > 0)
    throw new Error(`--error-rate ${errorRate}: expected a number from 0 to 1`);

  const layout = layoutOf(dir);
  const pipeline = readPipeline(layout);
  if (runningAs(layout, "registry") === undefined)
    throw new Error(`the registry of the sandbox in ${layout.dir} is not running`);
  const repository = new RegistryRepository(pipelineVariables(pipeline).REGISTRY, name, pipeline.login);
  await repository.pushImage(tag, options);
  return `${repository.name}:${tag}`;
}

/** The image holds no files. A promotion step copies its annotation to the pods, where the simulated node reads it. */
export function simulatedImage(errorRate: string): ImageOptions {
  return { annotations: { [SIM_ERROR_RATE]: errorRate } };
}
