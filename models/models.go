// Package models holds the default model. MODEL_CARD.md says how it was trained.
package models

import _ "embed"

// Default is the file of the graft model that is used unless another is named.
//
//go:embed graft.model
var Default []byte
