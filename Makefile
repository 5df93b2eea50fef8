# A static binary is what the docker backend puts in its images.
export CGO_ENABLED ?= 0

.PHONY: build demo test lint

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
