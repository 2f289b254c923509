version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, wastedassign]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      locale: UK
      mode: restricted
    # The direction of imports: each folder of internal/ names the others that it may import.
    depguard:
      rules:
        gomlx:
          files: ["$all", "!**/internal/neural/**"]
          deny: [{pkg: github.com/gomlx, desc: only internal/neural links GoMLX}]
        idiom:
          files: ["**/internal/analysis/**", "!**/internal/analysis/idiom/**", "!**/internal/analysis/flow/**"]
          deny:
            - pkg: github.com/flawgraft/flawgraft/internal/analysis/idiom
              desc: idiom is frozen for stored models, so labels take their guesses from package model
        c:
          list-mode: lax
          files: ["**/internal/c/**", "!$test"]
          deny: &layers [{pkg: github.com/flawgraft/flawgraft/internal/, desc: see docs/architecture.md}]
          allow:
            - github.com/flawgraft/flawgraft/internal/c/
        cwe:
          list-mode: lax
          files: ["**/internal/cwe/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/cwe
        run:
          list-mode: lax
          files: ["**/internal/run/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/run
        ml:
          list-mode: lax
          files: ["**/internal/ml/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/ml
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/run
        analysis:
          list-mode: lax
          files: ["**/internal/analysis/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/analysis
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/mutate/edit
            - github.com/flawgraft/flawgraft/internal/data/schema
            - github.com/flawgraft/flawgraft/internal/ml
        mutate:
          list-mode: lax
          files: ["**/internal/mutate/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/mutate
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/analysis
        data:
          list-mode: lax
          files: ["**/internal/data/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/data
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/ml
            - github.com/flawgraft/flawgraft/internal/mutate
        editor:
          list-mode: lax
          files: ["**/internal/editor/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/editor
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/ml
            - github.com/flawgraft/flawgraft/internal/analysis
            - github.com/flawgraft/flawgraft/internal/mutate
            - github.com/flawgraft/flawgraft/internal/data
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/report
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/ml
            - github.com/flawgraft/flawgraft/internal/data
        generate:
          list-mode: lax
          files: ["**/internal/generate/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/generate
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/ml
            - github.com/flawgraft/flawgraft/internal/analysis
            - github.com/flawgraft/flawgraft/internal/mutate
            - github.com/flawgraft/flawgraft/internal/data
            - github.com/flawgraft/flawgraft/internal/editor
            - github.com/flawgraft/flawgraft/internal/report
            - github.com/flawgraft/flawgraft/internal/verify
        verify:
          list-mode: lax
          files: ["**/internal/verify/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/verify
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/data
            - github.com/flawgraft/flawgraft/internal/report
        eval:
          list-mode: lax
          files: ["**/internal/eval/**", "!$test"]
          deny: *layers
          allow:
            - github.com/flawgraft/flawgraft/internal/eval
            - github.com/flawgraft/flawgraft/internal/c/
            - github.com/flawgraft/flawgraft/internal/cwe
            - github.com/flawgraft/flawgraft/internal/run
            - github.com/flawgraft/flawgraft/internal/ml
            - github.com/flawgraft/flawgraft/internal/analysis
            - github.com/flawgraft/flawgraft/internal/mutate
            - github.com/flawgraft/flawgraft/internal/data
            - github.com/flawgraft/flawgraft/internal/editor
            - github.com/flawgraft/flawgraft/internal/report
            - github.com/flawgraft/flawgraft/internal/generate
            - github.com/flawgraft/flawgraft/internal/verify
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/flawgraft]
