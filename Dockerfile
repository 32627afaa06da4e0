FROM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN CGO_ENABLED=0 make build VERSION="$VERSION" && scripts/notices.sh >NOTICES

# Alpine brings the root certificates, and wget for the health checks.
FROM alpine:3.22.1
COPY --from=build /src/bin/ /usr/local/bin/
COPY --from=build /src/LICENSE /src/NOTICES /usr/share/doc/sluice/
USER 65532:65532
CMD ["sluice", "--help"]
