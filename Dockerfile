# `npm run image` makes the same image without Docker: both take their files from tools/image.
FROM node:24.16.0-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && node tools/image/main.js --folder /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
ENV LD_LIBRARY_PATH=/usr/local/lib
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/node", "--use-bundled-ca", "/opt/tideline/tideline.js"]
CMD ["--help"]
