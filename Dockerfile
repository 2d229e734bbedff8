FROM node:26-bookworm-slim AS build
WORKDIR /build/countersign
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds what the tarball holds, with the lock file's dependencies.
RUN npm pack --loglevel=warn --pack-destination /build \
 && tar -xzf /build/countersign-*.tgz -C /build \
 && cp package-lock.json /build/package/
WORKDIR /build/package
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:26-bookworm-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 COUNTERSIGN_DATA_DIR=/data
COPY --from=build /build/package /opt/countersign
RUN chmod +x /opt/countersign/dist/countersign.js \
 && ln -s /opt/countersign/dist/countersign.js /usr/local/bin/countersign \
 && install -d -o node -g node -m 700 /data
USER node
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/api/health`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["countersign"]
CMD ["serve"]
