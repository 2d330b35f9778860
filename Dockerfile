FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/proto proto
COPY --from=build /app/dist dist
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/hookline

ENV NODE_ENV=production HOOKLINE_HOST=0.0.0.0
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 50051 8080
# An embedded database would be lost with the container, so MONGODB_URI is required.
CMD ["sh", "-c", ": \"${MONGODB_URI:?must name a MongoDB replica set; this image embeds none}\"; exec hookline serve"]
