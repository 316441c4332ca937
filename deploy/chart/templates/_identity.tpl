{{/* The workload identity of the stages service. Each takes $. */}}

{{- define "slipway.identitySettings" -}}
{{- $identity := .Values.stages.workloadIdentity | default dict }}
{{- if dig "aws" "enabled" false $identity }}
SLIPWAY_AWS_IDENTITY: true
{{- with $identity.aws.ownRoleProjects }}
SLIPWAY_AWS_OWN_ROLE_PROJECTS: {{ join "," . | quote }}
{{- end }}
{{- end }}
{{- if dig "gcp" "enabled" false $identity }}
SLIPWAY_GCP_IDENTITY: true
{{- with $identity.gcp.project }}
SLIPWAY_GCP_PROJECT: {{ quote . }}
{{- end }}
{{- with $identity.gcp.ownAccountProjects }}
SLIPWAY_GCP_OWN_ACCOUNT_PROJECTS: {{ join "," . | quote }}
{{- end }}
{{- end }}
{{- with dig "azure" "clientIds" dict $identity }}
{{- $pairs := list }}
{{- range $project, $id := . }}{{ $pairs = append $pairs (printf "%s=%s" $project $id) }}{{ end }}
SLIPWAY_AZURE_CLIENT_IDS: {{ join "," $pairs | quote }}
{{- end }}
{{- end }}

{{/* For its ServiceAccount. */}}
{{- define "slipway.identityAnnotations" -}}
{{- $identity := .Values.stages.workloadIdentity | default dict }}
{{- with and (dig "aws" "enabled" false $identity) (dig "aws" "roleArn" "" $identity) }}
eks.amazonaws.com/role-arn: {{ quote . }}
{{- end }}
{{- with and (dig "gcp" "enabled" false $identity) (dig "gcp" "serviceAccount" "" $identity) }}
iam.gke.io/gcp-service-account: {{ quote . }}
{{- end }}
{{- with and (dig "azure" "clientIds" dict $identity) (dig "azure" "tenantId" "" $identity) }}
azure.workload.identity/tenant-id: {{ quote . }}
{{- end }}
{{- end }}
