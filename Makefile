export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

.PHONY: build test

build:
	go build -trimpath -o bin/flawgraft ./cmd/flawgraft

test:
	go test ./...
