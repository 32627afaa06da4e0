FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /out/ ./cmd/...

# Alpine brings the root certificates, and wget for the health checks.
FROM alpine:3.22
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
ENV SLUICE_OPS_LISTEN=:9090
CMD ["sluice", "--help"]
