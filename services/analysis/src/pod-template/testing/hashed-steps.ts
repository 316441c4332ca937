const args = [
  { name: "a", value: "<1 & 2>" },
  { name: "b", valueFrom: { podTemplateHashValue: "Latest" } },
  { name: "c", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
];
const metadata = { labels: { b: "2", a: "1" }, annotations: { note: "é" } };
const dryRun = [{ metricName: "health" }];
const template = { name: "new", specRef: "canary" };
const header = { headerName: "x-qa", headerValue: { exact: "yes" } };

/** Steps of every kind, and the hash that Argo Rollouts' controller gave them. The peers suite checks it again. */
export const HASHED_STEPS = [
  [[{ setWeight: 0 }, { pause: {} }, { pause: { duration: 30 } }], "7c6b9c8fbb"],
  [[{ analysis: { templates: [{ templateName: "gate" }] } }], "68849b79f6"],
  [
    [
      {
        analysis: {
          templates: [{ templateName: "gate", clusterScope: false }],
          args,
          dryRun,
          measurementRetention: [{ metricName: "health", limit: 5 }],
          analysisRunMetadata: metadata,
        },
      },
    ],
    "55f976c488",
  ],
  [[{ experiment: { templates: [template] } }], "57cbf6fdf9"],
  [
    [
      {
        experiment: {
          duration: "1m",
          templates: [
            {
              ...template,
              replicas: 0,
              weight: 5,
              metadata,
              selector: { matchLabels: { a: "1" } },
              service: { name: "s" },
            },
          ],
          analyses: [{ name: "a", templateName: "gate", args, requiredForCompletion: true }],
          dryRun,
          analysisRunMetadata: metadata,
          scaleDownDelaySeconds: 0,
        },
      },
    ],
    "7bf5545684",
  ],
  [
    [
      { setCanaryScale: { weight: 5 } },
      { setCanaryScale: { replicas: 0 } },
      { setCanaryScale: { matchTrafficWeight: true } },
    ],
    "68db87ff8c",
  ],
  [[{ setHeaderRoute: { name: "qa", match: [header] } }, { setHeaderRoute: { name: "qa" } }], "54c8bfd8df"],
  [
    [
      {
        setMirrorRoute: {
          name: "qa",
          percentage: 5,
          match: [{ method: { exact: "GET" }, path: { prefix: "/" }, headers: { a: { regex: ".*" } } }],
        },
      },
    ],
    "66f874b45d",
  ],
];
