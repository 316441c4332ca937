// Without timings from an earlier run, jest starts the largest files first. A long file that started last would
// then leave the other workers idle, so the long ones are named here.
import Sequencer from "@jest/test-sequencer";

const LONGEST_FIRST = [
  /test\/faults\//,
  /test\/slow\/(ibu|promotion-crashes|beside-upstream|package|quickstart|scaling)/,
  /test\/\w+\/(corpus|demo|gateway|outages|sandbox|canary|cli)\.test/,
  /(\.property|routed-histories|\/prep|host\/upgrade)\.test/,
  /\/test\//,
  /./,
];

const rankOf = ({ path }) => LONGEST_FIRST.findIndex((pattern) => pattern.test(path));

export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}
