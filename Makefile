# Every target uses the same toolchain, which Go fetches by itself.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

VERSION := $(shell sed -n 's/^const Version = "\(.*\)"$$/\1/p' internal/run/release/release.go)
RELEASE := flawgraft-$(VERSION)-$(shell uname -sm | tr "A-Z " "a-z-")

# Debian's packages for --prove and analyse.
TOOLS := gcc make git clang libclang-rt-dev llvm bubblewrap cmake meson autoconf automake libtool pkg-config cppcheck dpkg-dev

# $(call need,PACKAGES) installs those of Debian's packages that are missing.
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q
need = @if ! command -v apt-get >/dev/null; then echo "There is no apt, so see to these yourself: $(1)"; \
	elif [ $$(dpkg-query -Wf '$${db:Status-Status}\n' $(1) 2>/dev/null | grep -cx installed) -lt $(words $(1)) ]; then \
		$(APT) update && $(APT) install -y --no-install-recommends $(1); \
	fi

.PHONY: build install dist tools test vet lint demo suite

build:
	go build -ldflags=-w -o bin/flawgraft ./cmd/flawgraft

# Into GOBIN, or else GOPATH/bin.
install:
	go install -ldflags=-w ./cmd/flawgraft
	@echo "Installed $$(go list -f '{{.Target}}' ./cmd/flawgraft)"

# The archive has the licences of all that is linked in.
dist:
	rm -rf dist/$(RELEASE)
	mkdir -p dist/$(RELEASE)/suite dist/$(RELEASE)/models dist/$(RELEASE)/completions dist/$(RELEASE)/licences/go
	go build -trimpath -ldflags='-s -w' -o dist/$(RELEASE)/flawgraft ./cmd/flawgraft
	cp -r README.md CHANGELOG.md LICENSE docs cluster dist/$(RELEASE)
	cp models/MODEL_CARD.md dist/$(RELEASE)/models
	cp suite/README.md suite/fetch.sh suite/packages.txt dist/$(RELEASE)/suite
	cd dist/$(RELEASE) && for shell in bash zsh fish; do ./flawgraft completion $$shell >completions/flawgraft.$$shell || exit; done
	cp "$$(go env GOROOT)/LICENSE" dist/$(RELEASE)/licences/go
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/flawgraft | sort -u | while read -r module source; do \
		mkdir -p dist/$(RELEASE)/licences/$$module && find "$$source" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
			-exec cp {} dist/$(RELEASE)/licences/$$module \; || exit; \
	done
	chmod -R u+w dist/$(RELEASE)
	tar -czf dist/$(RELEASE).tar.gz -C dist $(RELEASE)
	rm -r dist/$(RELEASE)
	@echo "Wrote dist/$(RELEASE).tar.gz"

tools:
	$(call need,$(TOOLS))

test:
	$(call need,$(TOOLS) chromium)
	go test ./...

vet:
	go vet ./...

lint:
	go run $(GOLANGCI_LINT) run ./...

# PACKAGES names a part of the suite. The go command passes over a folder whose name starts with "_".
SUITE := bin/_suite
suite: build
	$(call need,dpkg-dev git)
	suite/fetch.sh $(SUITE)/sources $(PACKAGES)
	bin/flawgraft suite $(SUITE)/sources -o $(SUITE)/samples --force
	bin/flawgraft benchmark $(SUITE)/samples --project $(SUITE)/sources --keep '**' --as patches \
		-o $(SUITE)/benchmark --force
	@echo "The sources, the samples and the benchmark are in $(SUITE)."

# Runs on tree-sitter's own C, which the build has put in the module cache.
demo: build
	@source=$$(go list -m -f '{{.Dir}}' github.com/tree-sitter/go-tree-sitter)/src && \
	bin/flawgraft generate $$source/stack.c && echo && \
	bin/flawgraft generate $$source -o bin/demo --force && \
	echo "The samples are in bin/demo/samples.jsonl."
