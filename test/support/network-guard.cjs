// Keeps a test process, and every Node process that it starts, from reaching anything but loopback. A connection or
// a DNS query for any other host fails before it is made, so a broken override cannot call a vendor.
const { ChildProcess } = require("node:child_process");
const dns = require("node:dns");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");

const PRELOAD = `--require ${JSON.stringify(__filename)}`;

const loopback = new net.BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

const isLoopback = (address) => loopback.check(address, net.isIPv6(address) ? "ipv6" : "ipv4");
const blocked = (host, code) =>
  Object.assign(new Error(`${code} ${host}: tests may reach only loopback`), { code });

/** Reports the error as a failed connection does: by an event, after the caller has added its listeners. */
function guardConnect(connect) {
  return function (...args) {
    // `net.connect` passes its arguments as one array.
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    const options = typeof first === "object" ? first : { host: typeof second === "string" ? second : "" };
    const { host, path, lookup } = options;
    if (!path && net.isIP(host) && !isLoopback(host)) {
      this.connecting = true;
      process.nextTick(() => this.destroy(blocked(host, "ENETUNREACH")));
      return this;
    }
    // Node's own lookup is guarded below. A caller's may answer with any address.
    if (lookup) {
      const guarded = { ...options, lookup: guardAnswers(lookup) };
      if (Array.isArray(args[0])) args[0][0] = guarded;
      else args[0] = guarded;
    }
    return connect.apply(this, args);
  };
}

function guardAnswers(lookup) {
  return (host, options, callback) =>
    lookup(host, options, (error, answer, family) => {
      const addresses = error ? [] : [answer].flat().map((each) => each.address ?? each);
      const outside = addresses.find((address) => !isLoopback(address));
      callback(outside ? blocked(outside, "ENETUNREACH") : error, answer, family);
    });
}

/** `lookup` of an address or of localhost asks no server. Every other query would. */
function guardQueries(resolver, fail) {
  for (const name of Object.getOwnPropertyNames(resolver).filter((key) =>
    /^(lookup|re(solve|verse))/.test(key),
  )) {
    const query = resolver[name];
    resolver[name] = function (host, ...args) {
      const isLocal = name === "lookup" && (host === "localhost" || net.isIP(host));
      return isLocal ? query.call(this, host, ...args) : fail(blocked(host, "ENOTFOUND"), args.at(-1));
    };
    // `promisify` finds the names of a callback's arguments under a symbol.
    for (const key of Object.getOwnPropertySymbols(query)) resolver[name][key] = query[key];
  }
}

/** Covers a Node process that is started with an environment of its own. */
function guardSpawn(spawn) {
  return function (options) {
    if (!/(^|\/)node$/.test(options.file)) return spawn.call(this, options);
    const isNodeOptions = (pair) => pair.startsWith("NODE_OPTIONS=");
    const given = options.envPairs.find(isNodeOptions)?.slice("NODE_OPTIONS=".length);
    const others = options.envPairs.filter((pair) => !isNodeOptions(pair));
    return spawn.call(this, { ...options, envPairs: [...others, `NODE_OPTIONS=${withPreload(given)}`] });
  };
}

function withPreload(nodeOptions = "") {
  return nodeOptions.includes(PRELOAD) ? nodeOptions : `${nodeOptions} ${PRELOAD}`.trim();
}

// oxlint-disable-next-line typescript/unbound-method
net.Socket.prototype.connect = guardConnect(net.Socket.prototype.connect);
for (const resolver of [dns, dns.Resolver.prototype])
  guardQueries(resolver, (error, callback) => process.nextTick(callback, error));
for (const resolver of [dns.promises, dns.promises.Resolver.prototype])
  guardQueries(resolver, (error) => Promise.reject(error));
ChildProcess.prototype.spawn = guardSpawn(ChildProcess.prototype.spawn);
process.env.NODE_OPTIONS = withPreload(process.env.NODE_OPTIONS);
syncBuiltinESMExports();
