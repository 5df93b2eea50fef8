# A static binary is what the docker backend puts in its images.
export CGO_ENABLED ?= 0

.PHONY: build demo test lint test-vertex-gemini-opencode test-hypershell-haiku

build:
	go build -o bin/ ./cmd/forgerig

# Runs the review scenario, and shows its transcript and ledger.
demo: build
	bin/forgerig test -v testdata/review/direct.txtar

test:
	go test ./...

lint:
	go vet ./...
	golangci-lint run ./...

# The smoke runs call real models with your credentials; see docs/review.md. SMOKE_FLAGS adds flags.
FORGERIG ?= bin/forgerig
bin/forgerig: build

test-vertex-gemini-opencode: $(FORGERIG)
	$(FORGERIG) smoke vertex --agent opencode $(SMOKE_FLAGS)

test-hypershell-haiku: $(FORGERIG)
	$(FORGERIG) smoke haiku $(SMOKE_FLAGS)
