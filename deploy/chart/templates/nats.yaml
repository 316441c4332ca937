{{- if not .Values.nats.own.urlSecret }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slipway.metadata" (list . "nats") | nindent 2 }}
# A mesh's sidecar may need the token. NATS does not.
automountServiceAccountToken: {{ ne .Values.mesh "none" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "slipway.metadata" (list . "nats") | nindent 2 }}
data:
  nats.conf: |
    {{- include "slipway.natsConfig" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "slipway.metadata" (list . "nats") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "slipway.selector" "nats" | nindent 4 }}
  # The server speaks first, so a mesh must not wait to detect the protocol.
  ports:
    - { name: client, port: 4222, appProtocol: tcp }
    - { name: routes, port: 6222, appProtocol: tcp }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "slipway.metadata" (list . "nats") | nindent 2 }}
spec:
  replicas: {{ .Values.nats.servers }}
  serviceName: slipway-nats
  {{- if gt (int .Values.nats.servers) 1 }}
  # Time to rejoin the others, before an update restarts the next server.
  minReadySeconds: 15
  {{- end }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "slipway.selector" "nats" | nindent 6 }}
  template:
    metadata:
      {{- include "slipway.podMetadata" (list . "nats") | nindent 6 }}
    spec:
      {{- include "slipway.podSpec" (list . "nats") | nindent 6 }}
      containers:
        - name: nats
          image: {{ printf "%s:%v" .Values.nats.image.repository .Values.nats.image.tag | quote }}
          imagePullPolicy: {{ .Values.nats.image.pullPolicy }}
          args: [--config=/etc/nats/nats.conf]
          env:
            {{- /* Its heap is mostly stored messages, and by default Go lets a heap double before collecting. */}}
            - { name: GOGC, value: "30" }
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            {{- range append (include "slipway.services" . | fromJsonArray) "routes" }}
            - { name: PASSWORD_{{ . }}, valueFrom: { secretKeyRef: { name: {{ include "slipway.natsPasswordSecret" $ | quote }}, key: {{ . }} } } }
            {{- end }}
            {{- range $index, $host := include "slipway.natsHosts" . | fromJsonArray }}
            - { name: ROUTE_{{ $index }}, value: "nats://routes:$(PASSWORD_routes)@{{ $host }}:6222" }
            {{- end }}
          ports:
            - { name: client, containerPort: 4222 }
            - { name: routes, containerPort: 6222 }
          {{- /* Seldom after the start, since NATS logs each as a failed handshake. */}}
          startupProbe: { tcpSocket: { port: client }, periodSeconds: 1, failureThreshold: 120 }
          livenessProbe: { tcpSocket: { port: client }, periodSeconds: 30, timeoutSeconds: 5 }
          resources: {{ toJson .Values.nats.resources }}
          securityContext:
            {{- include "slipway.confinement" . | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /etc/nats, readOnly: true }
            {{- if .Values.tls.enabled }}
            - { name: tls, mountPath: /var/run/slipway/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: data, emptyDir: {} }
        - { name: config, configMap: { name: slipway-nats } }
        {{- if .Values.tls.enabled }}
        - { name: tls, secret: { secretName: {{ include "slipway.tlsSecret" . | quote }} } }
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "slipway.metadata" (list . "nats") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "slipway.selector" "nats" | nindent 6 }}
{{- end }}
