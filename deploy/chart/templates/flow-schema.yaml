# A busy API server queues each user's requests together, so a Lease renewal would wait behind its service's reads.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: { name: slipway-leases }
spec:
  priorityLevelConfiguration: { name: leader-election }
  matchingPrecedence: 200
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects:
        {{- range include "slipway.services" . | fromJsonArray }}
        - kind: ServiceAccount
          serviceAccount: { name: slipway-{{ . }}, namespace: {{ quote $.Release.Namespace }} }
        {{- end }}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: [{{ quote .Release.Namespace }}]
          verbs: ["*"]
