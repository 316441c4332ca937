{{- range $service := include "slipway.services" . | fromJsonArray }}
{{- $values := get $.Values $service }}
{{- $hostPaths := list }}
{{- with $values.host }}
{{- $sysroot := required "ibu.host needs sysroot" .sysroot }}
{{- $hostPaths = ternary (list "/sysroot" "/ostree" "/boot") (list $sysroot) (eq $sysroot "/") }}
{{- end }}
{{- $natsCa := and $.Values.nats.own.urlSecret $.Values.nats.own.caSecret }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "slipway.metadata" (list $ $service) | nindent 2 }}
spec:
  {{- if or (eq $service "ibu") $values.shadow }}
  replicas: 1
  strategy: { type: Recreate }
  {{- else }}
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  {{- end }}
  selector:
    matchLabels:
      {{- include "slipway.selector" $service | nindent 6 }}
  template:
    metadata:
      {{- include "slipway.podMetadata" (list $ $service) | nindent 6 }}
    spec:
      {{- include "slipway.podSpec" (list $ $service) | nindent 6 }}
      {{- if $hostPaths }}
      hostPID: true
      {{- end }}
      containers:
        - name: {{ $service }}
          image: {{ include "slipway.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [serve, {{ $service }}]
          env:
            {{- include "slipway.env" (list $ $service) | nindent 12 }}
          {{- with $values.envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - { name: metrics, containerPort: 8090 }
            {{- range include "slipway.doors" $ | fromJsonArray }}
            {{- if eq .component $service }}
            - { name: {{ .name }}, containerPort: {{ .port }} }
            {{- end }}
            {{- end }}
          startupProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 1, failureThreshold: 120 }
          readinessProbe: { httpGet: { path: /readyz, port: metrics }, periodSeconds: 2, timeoutSeconds: 5 }
          livenessProbe: { httpGet: { path: /healthz, port: metrics }, timeoutSeconds: 5, failureThreshold: 6 }
          {{- if has $service (list "gateway" "stages") }}
          {{- /* Callers from outside are still sent here for a moment, and neither a webhook nor a verb is repeated. */}}
          lifecycle: { preStop: { sleep: { seconds: 3 } } }
          {{- end }}
          resources: {{ toJson $values.resources }}
          securityContext:
            {{- if $hostPaths }}
            privileged: true
            runAsUser: 0
            {{- else }}
            {{- include "slipway.confinement" $ | nindent 12 }}
            {{- end }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: token, mountPath: /var/run/slipway/token, readOnly: true }
            {{- if $.Values.tls.enabled }}
            - { name: tls, mountPath: /var/run/slipway/tls, readOnly: true }
            {{- end }}
            {{- if $natsCa }}
            - { name: nats-ca, mountPath: /var/run/slipway/nats, readOnly: true }
            {{- end }}
            {{- /* No propagation: CRI-O refuses it for a private mount, which /sysroot is before ostree 2024.8. */}}
            {{- range $index, $path := $hostPaths }}
            - { name: host-{{ $index }}, mountPath: {{ quote $path }} }
            {{- end }}
            {{- range $values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - name: token
          projected:
            sources:
              - serviceAccountToken: { path: token, audience: slipway, expirationSeconds: 3600 }
        {{- if $.Values.tls.enabled }}
        - { name: tls, secret: { secretName: {{ include "slipway.tlsSecret" $ | quote }} } }
        {{- end }}
        {{- if $natsCa }}
        - { name: nats-ca, secret: { secretName: {{ quote $natsCa }}, items: [{ key: ca.crt, path: ca.crt }] } }
        {{- end }}
        {{- range $index, $path := $hostPaths }}
        - { name: host-{{ $index }}, hostPath: { path: {{ quote $path }} } }
        {{- end }}
        {{- range $values.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
