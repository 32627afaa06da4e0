version: "2"

run:
  build-tags: [browser, chaos, bench, deploy]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      check-type-assertions: true
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        sql-stays-in-ledger:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/ledger/**", "!**/internal/*test/**", "!$test"]
          deny:
            - pkg: database/sql
            - pkg: github.com/lib/pq
            - pkg: github.com/jmoiron/sqlx
            - pkg: github.com/jackc/pgx
        redis-stays-in-gate:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/gate/**", "!**/internal/*test/**", "!$test"]
          deny:
            - pkg: github.com/redis/go-redis
        kafka-stays-in-queue:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/queue/**", "!**/internal/*test/**", "!$test"]
          deny:
            - pkg: github.com/segmentio/kafka-go
        otel-stays-in-tracing:
          files: ["!**/internal/tracing/**", "!$test"]
          deny:
            - pkg: go.opentelemetry.io
        kfake-stays-in-local:
          files: ["!**/internal/local/**", "!**/internal/*test/**", "!$test"]
          deny:
            - pkg: github.com/twmb/franz-go
        only-dev-imports-services:
          files: ["**/internal/**", "!**/internal/dev/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/ingest$
            - pkg: github.com/sluice/sluice/internal/consumer$
            - pkg: github.com/sluice/sluice/internal/notifier$
            - pkg: github.com/sluice/sluice/internal/admin$
        vocabulary-stands-alone:
          files: ["**/internal/sale/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sluice/sluice]
