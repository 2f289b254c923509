// Package check lists the checkers. Each family of weaknesses has a folder here, with its obligations and its cases.
package check

import (
	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/check/bounds"
	"github.com/flawgraft/flawgraft/internal/analysis/check/integer"
	"github.com/flawgraft/flawgraft/internal/analysis/check/leak"
	"github.com/flawgraft/flawgraft/internal/analysis/check/lifetime"
	"github.com/flawgraft/flawgraft/internal/analysis/check/lock"
	"github.com/flawgraft/flawgraft/internal/analysis/check/null"
	"github.com/flawgraft/flawgraft/internal/analysis/check/termination"
	"github.com/flawgraft/flawgraft/internal/analysis/check/uninit"
	"github.com/flawgraft/flawgraft/internal/analysis/check/validation"
)

// All has every checker.
var All = absint.Checkers{
	null.Checker, bounds.Checker, integer.Checker, lifetime.Checker, leak.Checker, uninit.Checker, lock.Checker,
	termination.Checker, validation.Checker,
}
