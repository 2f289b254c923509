// Package suite holds the ready-made suite of proven flaws. README.md is its card.
package suite

import _ "embed"

// Recipe is what the command suite reads unless another is named.
//
//go:embed recipe.json.zst
var Recipe []byte
