# Argo CD health checks for Stages, Warehouses and Projects. This is a patch for Argo CD's own ConfigMap:
#
#   kubectl patch configmap argocd-cm -n argocd --patch-file health-checks.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.kargo.akuity.io_Stage: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local ready = conditions.Ready
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the Stage to be reconciled" }
    end
    if ready.status == "True" then
      return { status = "Healthy", message = ready.message }
    end

    local byReason = {
      -- Nothing is wrong or under way, and a later sync wave must not wait for somebody to promote.
      NoFreight = "Healthy",
      InvalidSpec = "Degraded",
      ReconcileError = "Degraded",
      Unhealthy = "Degraded",
      LastPromotionFailed = "Degraded",
      LastPromotionErrored = "Degraded",
      LastPromotionAborted = "Degraded",
      VerificationFailed = "Degraded",
      VerificationError = "Degraded",
      VerificationAborted = "Degraded",
      VerificationInconclusive = "Degraded",
      RunNotExecuted = "Degraded",
    }
    return { status = byReason[ready.reason] or "Progressing", message = ready.message }

  resource.customizations.health.kargo.akuity.io_Warehouse: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local ready = conditions.Ready
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the Warehouse to be reconciled" }
    end
    if ready.status == "True" then
      return { status = "Healthy", message = ready.message }
    end

    -- The Project may be in the same sync, and Degraded would fail that.
    local isPassing = ready.reason == "DiscoveryInProgress" or ready.reason == "NotInProject"
    return { status = isPassing and "Progressing" or "Degraded", message = ready.message }

  resource.customizations.health.kargo.akuity.io_Project: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local ready = conditions.Ready
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the Project to be reconciled" }
    end
    if ready.status == "True" then
      return { status = "Healthy", message = ready.message }
    end

    local isPassing = ready.reason == "NamespaceTerminating"
    return { status = isPassing and "Progressing" or "Degraded", message = ready.message }
