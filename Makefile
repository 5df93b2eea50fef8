# A static binary is what the docker backend puts in its images.
export CGO_ENABLED ?= 0

# e2e/sdk is a module of its own, which keeps the providers' SDKs out of our users' dependencies.
# examples/go is one because a user's bot would be.
MODULES := . e2e/sdk examples/go

.PHONY: bench build demo test race soak lint cross dist download test-vertex-gemini-opencode test-hypershell-haiku

build:
	go build -o bin/ ./cmd/forgerig

# Runs the review scenario, and shows its transcript and ledger.
demo: build
	bin/forgerig test -v testdata/review/direct.txtar

test:
	for module in $(MODULES); do go -C $$module test ./... || exit; done

race:
	CGO_ENABLED=1 go test -race -shuffle=on ./ledger ./harness/... ./stubs/... ./internal/gateway/... ./internal/proxy

ROUNDS ?= 20
soak:
	scripts/soak.sh $(ROUNDS) $(MODULES)

# ROW=REGEXP runs only some rows, and BENCH_FLAGS adds flags; see docs/benchmarks.md.
bench:
	scripts/bench.sh -row '$(ROW)' $(BENCH_FLAGS)

lint:
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run ./...) || exit; done

# Type-checks the product for the other systems that it runs on.
cross:
	for os in darwin windows; do GOOS=$$os go build ./... || exit; done

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	GOFLAGS=-trimpath scripts/dist.sh dist $(PLATFORMS)

download:
	for module in $(MODULES); do go -C $$module mod download || exit; done

# The smoke runs call real models with your credentials; see docs/review.md. SMOKE_FLAGS adds flags.
FORGERIG ?= bin/forgerig
bin/forgerig: build

test-vertex-gemini-opencode: $(FORGERIG)
	$(FORGERIG) smoke vertex --agent opencode $(SMOKE_FLAGS)

test-hypershell-haiku: $(FORGERIG)
	$(FORGERIG) smoke haiku $(SMOKE_FLAGS)
