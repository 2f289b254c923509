# Every target uses the same toolchain, which Go fetches by itself.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.PHONY: build test vet lint demo

build:
	go build -ldflags=-w -o bin/flawgraft ./cmd/flawgraft

test:
	go test ./...

vet:
	go vet ./...

lint:
	go run $(GOLANGCI_LINT) run ./...

# Runs on tree-sitter's own C, which the build has put in the module cache.
demo: build
	@source=$$(go list -m -f '{{.Dir}}' github.com/tree-sitter/go-tree-sitter)/src && \
	bin/flawgraft generate $$source/stack.c && echo && \
	bin/flawgraft generate $$source -o bin/demo --force && \
	echo "The samples are in bin/demo/samples.jsonl."
