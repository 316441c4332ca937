# From the repository's root:
#   docker buildx build --platform linux/amd64,linux/arm64 --file deploy/Dockerfile --tag YOUR/slipway:0.1.0 .

ARG NODE_IMAGE=node:22-bookworm-slim

# The bundle is plain JavaScript, so one build serves every platform.
FROM --platform=$BUILDPLATFORM ${NODE_IMAGE} AS bundle
WORKDIR /src
COPY . .
RUN npm ci --include=dev --ignore-scripts && npm run build -- image

FROM --platform=$BUILDPLATFORM buildpack-deps:bookworm-curl AS tools
ARG TARGETARCH
ARG HELM=4.2.0
ARG KUSTOMIZE=5.8.1
SHELL ["/bin/bash", "-euo", "pipefail", "-c"]
WORKDIR /tools
RUN archive="helm-v${HELM}-linux-${TARGETARCH}.tar.gz"; \
    curl -fsSLO "https://get.helm.sh/${archive}"; \
    curl -fsSL "https://get.helm.sh/${archive}.sha256sum" | sha256sum --check; \
    tar -xzf "${archive}" --strip-components=1 --no-same-owner "linux-${TARGETARCH}/helm"
RUN release="https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${KUSTOMIZE}"; \
    archive="kustomize_v${KUSTOMIZE}_linux_${TARGETARCH}.tar.gz"; \
    curl -fsSLO "${release}/${archive}"; \
    curl -fsSL "${release}/checksums.txt" | grep -F "${archive}" | sha256sum --check; \
    tar -xzf "${archive}" --no-same-owner kustomize

FROM ${NODE_IMAGE}
# tini reaps what git and gpg leave behind.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git gnupg openssh-client tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=tools /tools/helm /tools/kustomize /usr/local/bin/
COPY --from=bundle /src/package.json /opt/slipway/
COPY --from=bundle /src/node_modules/.cache/slipway-image /opt/slipway/dist
USER 1000:1000
# Left to itself, V8 gives each service up to 48 MiB for new objects. A small space is quicker to sweep without threads.
# It would also let the heap grow to four times what is in use before it collects.
ENTRYPOINT ["tini", "-s", "--", "node", "--max-semi-space-size=4", "--no-parallel-scavenge", "--heap-growing-percent=25", "/opt/slipway/dist/slipway.js"]
