{{/* What the services' pods and those of NATS have in common. Each takes (list $ COMPONENT). */}}

{{- define "slipway.podMetadata" -}}
{{- $ := first . }}
{{- $component := last . -}}
labels:
  {{- include "slipway.selector" $component | nindent 2 }}
  {{- if eq $.Values.mesh "istio" }}
  sidecar.istio.io/inject: "true"
  {{- end }}
  {{- if and (eq $component "stages") (dig "workloadIdentity" "azure" "clientIds" dict $.Values.stages) }}
  azure.workload.identity/use: "true"
  {{- end }}
annotations:
  kubectl.kubernetes.io/default-container: {{ $component }}
  {{- if eq $component "nats" }}
  slipway/config-digest: {{ include "slipway.natsConfig" $ | sha256sum | quote }}
  {{- end }}
  {{- if eq $.Values.mesh "istio" }}
  proxy.istio.io/config: '{"holdApplicationUntilProxyStarts": true}'
  {{- else if eq $.Values.mesh "linkerd" }}
  linkerd.io/inject: enabled
  {{- end }}
  {{- with (get $.Values $component).podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "slipway.podSpec" -}}
{{- $ := first . }}
{{- $component := last . -}}
serviceAccountName: slipway-{{ $component }}
{{- /* A Service's variables would be taken for settings: SLIPWAY_NATS_PORT, and so on. */}}
enableServiceLinks: false
{{- with $.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with pick (get $.Values $component) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{ toYaml . }}
{{- end }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "slipway.selector" $component | nindent 8 }}
{{- end }}

{{/* Takes $. */}}
{{- define "slipway.confinement" -}}
runAsNonRoot: true
{{- with .Values.runAsUser }}
runAsUser: {{ int . }}
runAsGroup: {{ int . }}
{{- end }}
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities: { drop: [ALL] }
seccompProfile: { type: RuntimeDefault }
{{- end }}
