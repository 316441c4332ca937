{{/* Takes (list $ SERVICE): the service's environment. */}}
{{- define "slipway.env" -}}
{{- $ := first . }}
{{- $service := last . }}
{{- $values := $.Values -}}
{{- /* A container that restarts has the same name, and so its keys back at once. */ -}}
- { name: SLIPWAY_IDENTITY, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
{{- with $values.nats.own.urlSecret }}
- { name: SLIPWAY_NATS_URL, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: {{ $service }} } } }
{{- else }}
- { name: NATS_PASSWORD, valueFrom: { secretKeyRef: { name: {{ include "slipway.natsPasswordSecret" $ | quote }}, key: {{ $service }} } } }
{{- $urls := list }}
{{- range include "slipway.natsHosts" $ | fromJsonArray }}
{{- $urls = append $urls (printf "%s://%s:$(NATS_PASSWORD)@%s:4222" (ternary "tls" "nats" $values.tls.enabled) $service .) }}
{{- end }}
- { name: SLIPWAY_NATS_URL, value: {{ join "," $urls | quote }} }
{{- end }}
{{- $own := (get $values $service).env | default list }}
{{- $settings := include "slipway.settings" . | fromYaml }}
{{- range $own }}{{ $_ := unset $settings .name }}{{ end }}
{{- range $name, $value := $settings }}
- { name: {{ $name }}, value: {{ toString $value | replace "$" "$$" | quote }} }
{{- end }}
{{- with $own }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "slipway.settings" -}}
{{- $ := first . }}
{{- $service := last . }}
{{- $values := $.Values -}}
SLIPWAY_NAMESPACE: {{ quote $.Release.Namespace }}
SLIPWAY_LOG_LEVEL: {{ $values.logLevel }}
SLIPWAY_INSTANCE_ID: {{ quote $values.instanceId }}
SLIPWAY_UNLABELLED: {{ $values.unlabelled }}
SLIPWAY_SERVICE_TOKEN_FILE: /var/run/slipway/token/token
SLIPWAY_CLUSTER_SECRET_NAMESPACE: {{ quote $values.traffic.clusterSecretNamespace }}
{{- range include "slipway.doors" $ | fromJsonArray }}
{{- if and (eq .name "grpc") (has $service (.callers | default list)) }}
SLIPWAY_{{ upper .component }}_ADDRESS: dns:///slipway-{{ .component }}.{{ $.Release.Namespace }}.svc:8443
{{- end }}
{{- end }}
{{- if $values.tls.enabled }}
SLIPWAY_TLS_CERT_FILE: /var/run/slipway/tls/tls.crt
SLIPWAY_TLS_KEY_FILE: /var/run/slipway/tls/tls.key
SLIPWAY_CA_FILE: /var/run/slipway/tls/ca.crt
{{- else }}
SLIPWAY_PLAINTEXT: true
{{- end }}
{{- if $values.nats.own.urlSecret }}
SLIPWAY_NATS_REPLICAS: {{ $values.nats.own.replicas }}
{{- if $values.nats.own.caSecret }}
SLIPWAY_NATS_CA_FILE: /var/run/slipway/nats/ca.crt
{{- end }}
{{- else }}
SLIPWAY_NATS_REPLICAS: {{ $values.nats.servers }}
{{- if $values.tls.enabled }}
SLIPWAY_NATS_CA_FILE: /var/run/slipway/tls/ca.crt
{{- end }}
{{- end }}
{{- if $values.monitoring.anonymous }}
SLIPWAY_ANONYMOUS_METRICS: true
{{- end }}
{{- with $values.allowLoopback }}
SLIPWAY_ALLOW_LOOPBACK: {{ join "," . | quote }}
{{- end }}
{{- with $values.tracing.endpoint }}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ quote . }}
OTEL_TRACES_SAMPLER: parentbased_traceidratio
OTEL_TRACES_SAMPLER_ARG: {{ quote $values.tracing.sampleRatio }}
{{- end }}
{{- if and (eq $service "analysis") $values.analysis.shadow }}
{{- if $values.analysis.autoscaling.enabled }}{{ fail "analysis.shadow runs in one replica, so switch analysis.autoscaling off" }}{{ end }}
SLIPWAY_SHADOW: true
{{- end }}
{{- if eq $service "traffic" }}
SLIPWAY_ALB_SETTLE_SECONDS: {{ $values.traffic.alb.settleSeconds }}
SLIPWAY_AWS_VERIFY_TARGET_GROUP: {{ $values.traffic.alb.verify }}
{{- with $values.traffic.alb.region }}
AWS_REGION: {{ quote . }}
{{- end }}
{{- end }}
{{- if and (eq $service "stages") $values.stages.webhookBaseUrl }}
SLIPWAY_WEBHOOK_LISTEN: 0.0.0.0:8080
SLIPWAY_WEBHOOK_BASE_URL: {{ quote $values.stages.webhookBaseUrl }}
{{- end }}
{{- if eq $service "stages" }}
{{- include "slipway.identitySettings" $ }}
{{- end }}
{{- if and (eq $service "ibu") $values.ibu.host }}
SLIPWAY_HOST_CONFIG: {{ toJson $values.ibu.host | quote }}
SLIPWAY_JOB_IMAGE: {{ include "slipway.image" $ | quote }}
SLIPWAY_JOB_IMAGE_PULL_POLICY: {{ $values.image.pullPolicy }}
{{- with $values.imagePullSecrets }}
{{- $names := list }}
{{- range . }}{{ $names = append $names .name }}{{ end }}
SLIPWAY_JOB_IMAGE_PULL_SECRETS: {{ join "," $names | quote }}
{{- end }}
{{- end }}
{{- end }}
