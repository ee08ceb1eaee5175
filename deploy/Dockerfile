# An image for a standing cluster. From the root of the repository:
#   docker build --file deploy/Dockerfile --tag shoal .
FROM node:22-slim AS build
WORKDIR /source
COPY . .
RUN npm run setup && npm install --prefix /opt/shoal "./$(npm pack --silent --ignore-scripts)"

FROM node:22-slim
COPY --from=build /opt/shoal /opt/shoal
USER 1000
ENTRYPOINT ["node", "/opt/shoal/node_modules/shoal/bin/shoal.js"]
