FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/rankledger \
  && install -d -o node -g node -m 700 /data
USER node
ENV RANKLEDGER_HOST=0.0.0.0 RANKLEDGER_PORT=7700 RANKLEDGER_DATA=/data
VOLUME /data
EXPOSE 7700
HEALTHCHECK --interval=5s --start-period=5m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.RANKLEDGER_PORT}/readyz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["rankledger"]
CMD ["serve"]
