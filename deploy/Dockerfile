# docker build -f deploy/Dockerfile -t glacis .
# docker run -v glacis:/workspace -v ./tls:/tls:ro -p 8470:8470 glacis serve --listen :8470 --tls-cert /tls/cert.pem --tls-key /tls/key.pem
FROM golang:1.26 AS build
WORKDIR /source
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /image/glacis ./cmd/glacis && mkdir /image/workspace /image/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /image /
USER 65532:65532
ENV GLACIS_WORKSPACE=/workspace
VOLUME /workspace
ENTRYPOINT ["/glacis"]
