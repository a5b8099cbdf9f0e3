FROM node:26-trixie-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
# The prepare script would compile src/, which is not copied yet.
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts
RUN chmod +x dist/main.js && mkdir bin volume && ln -s ../dist/main.js bin/alertyg

FROM node:26-trixie-slim
COPY --from=build /build/node_modules /opt/alertyg/node_modules
COPY --from=build /build/dist /opt/alertyg/dist
COPY --from=build /build/bin /opt/alertyg/bin
COPY package.json LICENSE /opt/alertyg/
# Templates take abbreviations of time zones from Debian's tzdata, so a base image without it fails the build.
RUN test "$(TZ=Europe/Berlin date -d 2026-01-01 +%Z)" = CET
# Mount your configuration over this file. If you pasted a webhook URL into it, the image contains that secret.
COPY config.toml /etc/alertyg/config.toml
# A new named volume takes its owner from this directory.
COPY --from=build --chown=1000:1000 /build/volume /var/lib/alertyg
ENV NODE_ENV=production ALERTYG_CONFIG=/etc/alertyg/config.toml PATH=/opt/alertyg/bin:$PATH
# data_dir is relative to the working directory, so it is on the volume. Nothing else is written.
WORKDIR /var/lib/alertyg
VOLUME /var/lib/alertyg
# The base image's user "node", by number so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
EXPOSE 7313
# The exec form starts no shell, so SIGTERM reaches the service.
# The V8 flags reduce memory use with a large backlog: see docs/performance.md.
ENTRYPOINT ["node", "--heap-growing-percent=25", "--no-allocation-site-pretenuring", "/opt/alertyg/bin/alertyg"]
