import { type Freight, KARGO } from "@slipway/resources";

const ADJECTIVES = words(`
  agile amber ample balmy bold brave breezy bright brisk calm candid cheery civil clever coastal cosmic crisp daring
  deft dusky eager early earnest easy fair fancy fleet fond frank fresh gentle gilded glad golden grand handy hardy
  hearty honest humble jaunty jolly keen kind lively lofty loyal lucid lucky mellow merry mighty misty modest nimble
  noble patient placid plucky polar proud quick quiet rapid ready rosy rustic salty serene sharp silver sleek snug
  spry steady sturdy sunny swift tidy witty
`);

const ANIMALS = words(`
  albatross alpaca anchovy auk avocet badger beaver beluga bison bittern caribou clam cod condor coot cormorant crab
  crane curlew dolphin dugong dunlin eel egret eider falcon ferret finch fulmar gannet gecko grebe gull haddock
  halibut hare heron herring ibex ibis jaguar kestrel koala krill lemur limpet lobster lynx mackerel manatee marlin
  marten mussel narwhal newt octopus orca osprey otter oyster pelican penguin petrel plover porpoise prawn puffin
  quail raven salmon sardine seal skua squid tern trout turtle urchin walrus wren
`);

/** A random `adjective-animal` that is not taken. Once all are, a number follows it. */
export function freeAlias(isTaken: (alias: string) => boolean, random: () => number = Math.random): string {
  const pairs = ADJECTIVES.length * ANIMALS.length;
  const start = Math.floor(random() * pairs);
  for (let tried = 0; ; tried++) {
    const pair = (start + tried) % pairs;
    const lap = Math.floor(tried / pairs);
    const name = `${ADJECTIVES[pair % ADJECTIVES.length]}-${ANIMALS[Math.floor(pair / ADJECTIVES.length)]}`;
    const alias = lap === 0 ? name : `${name}-${lap + 1}`;
    if (!isTaken(alias)) return alias;
  }
}

export function isLabelValue(alias: string): boolean {
  return /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i.test(alias);
}

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** The field wins over the label. */
export function aliasOf({ alias, metadata }: Freight): string | undefined {
  return alias || metadata.labels?.[KARGO.alias] || undefined;
}
