/** A valid Rollout, Service and AnalysisTemplate. Tests of `lint` change one line of it, and expect that line's number. */
export const CANARY = `apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: &labels { app: web }
  template:
    metadata: { labels: *labels }
    spec:
      containers:
        - name: web
          image: web:1
  strategy:
    canary:
      stableService: stable
      steps:
        - setWeight: 20 # to begin with
        - pause: { duration: 30s }
        - analysis:
            templates:
              - templateName: errors
            args:
              - { name: service, value: web }
---
apiVersion: v1
kind: Service
metadata: { name: stable }
spec: { selector: { app: web } }
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: { name: errors }
spec:
  args: [{ name: service }]
  metrics:
    - name: rate
      count: 3
      interval: 10s
      failureLimit: 1
      successCondition: result[0] < 0.05
      provider:
        prometheus: { query: "errors{job='{{args.service}}'}" }
`;
