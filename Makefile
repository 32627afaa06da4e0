VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
LDFLAGS := -s -w -X github.com/sluice/sluice/internal/service.version=$(VERSION)
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TAGS := bench,browser,chaos,deploy
# Each test of internal/e2e runs a fleet, and mostly waits. `make lint` runs vet.
TEST := go test -count=1 -vet=off -parallel 5 -timeout 20m $(TESTFLAGS)
BENCH ?= .
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# A count, since a fuzzer that is stopped by the clock sometimes reports that as a failure.
FUZZTIME ?= 20000x
# Without paths in the build, every clone shares one build cache.
export GOFLAGS += -trimpath -buildvcs=false

.PHONY: help build dist stores run test test-kafka test-browser test-deploy chaos fuzz bench lint vulncheck samples settings

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

build: ## Build the four programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

dist: ## Build an archive for each of PLATFORMS into dist/, with checksums
	VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' scripts/dist.sh $(PLATFORMS)

stores:
	@scripts/install-stores.sh

run: stores build ## Run all of Sluice on this machine, with a demo sale (ARGS go to `sluice dev`)
	@exec bin/sluice dev $(ARGS)

test: stores ## Run the tests on real Postgres and Redis (TESTFLAGS=-race adds the race detector)
	$(TEST) ./...

test-kafka: stores ## Run the queue and end-to-end tests on Apache Kafka (needs Java 17 and Maven)
	SLUICE_TEST_KAFKA=apache $(TEST) -run '^TestKafka' ./internal/queue ./internal/e2e

test-browser: stores ## Test both pages in Chromium
	$(TEST) -tags browser ./internal/browser

test-deploy: stores ## Test the archives, the Compose file, the alerts and managed stores
	$(TEST) -tags deploy ./internal/deploy

chaos: stores ## Sell through a storm of faults and check every promise (needs Java 17 and Maven)
	go test -count=1 -tags chaos -timeout 60m -v ./internal/chaos $(ARGS)

fuzz: ## Fuzz each parser briefly (FUZZTIME=10m fuzzes each for longer)
	@grep -rEo --include '*_test.go' '^func Fuzz[A-Za-z]+' cmd internal | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test -vet=off -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x "./$${file%/*}" || exit; \
	done

bench: stores ## Measure against the machine's floors (needs Linux, wrk and pgbench; BENCH picks some)
	go test -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m ./internal/bench $(ARGS)

lint: ## Run golangci-lint and go vet
	go run $(LINTER) run
	go vet -tags $(TAGS) ./...

vulncheck: ## Look for known vulnerabilities, if their database can be reached
	@scripts/vulncheck.sh ./cmd/...

samples: stores ## Keep samples of what this version stores, which every later one must open (needs pg_dump)
	$(TEST) -run TestWriteSamples ./internal/samples -write $(ARGS)

settings: stores ## Rewrite docs/settings.md from the programs' flags
	$(TEST) -run TestTheSettingsPageIsCurrent ./internal/e2e -update
