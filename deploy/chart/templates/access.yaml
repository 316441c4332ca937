{{- range $service := include "slipway.services" . | fromJsonArray }}
{{- range include "slipway.generated" (list $ (printf "access/%s" (ternary "shadow" $service (and (eq $service "analysis") $.Values.analysis.shadow)))) | splitList "\n---\n" }}
{{- $manifest := fromYaml . }}
{{- $annotations := ternary (include "slipway.identityAnnotations" $ | fromYaml) dict (eq $service "stages") }}
{{- $annotations = mergeOverwrite $annotations ((get $.Values $service).serviceAccountAnnotations | default dict) }}
{{- with and (eq $manifest.kind "ServiceAccount") $annotations }}
{{- $_ := set $manifest.metadata "annotations" . }}
{{- end }}
---
{{ toYaml $manifest }}
{{- end }}
{{- end }}
{{- if .Values.traffic.enabled }}
{{- if eq .Values.traffic.clusterSecretNamespace .Release.Namespace }}
{{- fail "traffic.clusterSecretNamespace must not be Slipway's own, whose Secrets it would open to two services" }}
{{- end }}
---
{{ include "slipway.generated" (list . "access/cluster-secrets") }}
{{- end }}
{{- if .Values.stages.enabled }}
---
{{ include "slipway.generated" (list . "admission") }}
{{- end }}
