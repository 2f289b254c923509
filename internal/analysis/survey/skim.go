package survey

import (
	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// skim assumes the worst of the code that was not interpreted: a function that has no run, or a branch of an #if that
// was left out. Whatever it calls may get any arguments, and whatever it assigns any value.
func (s *surveyor) skim(scope *ir.Scope, r *absint.Run, tokens []syntax.Token) {
	if r == nil {
		s.skimTokens(scope, tokens)
		return
	}
	start := -1
	for i := range tokens {
		if !tokens[i].StartsDirective {
			continue
		}
		if start >= 0 && !r.Function.HasInstr(ir.Span{First: int32(start), End: int32(i)},
			func(*ir.Instr) bool { return true }) {
			s.skimTokens(scope, tokens[start:i])
		}
		start = i
	}
}

func (s *surveyor) skimTokens(scope *ir.Scope, tokens []syntax.Token) {
	for i := 1; i < len(tokens)-1; i++ {
		switch name, after := tokens[i], tokens[i+1]; {
		case name.Kind != syntax.TokenName:
		case tokens[i-1].IsOneOf("->", "."):
			if after.IsOneOf("=", "+=", "-=", "*=", "/=", "|=", "^=", "<<=", "++", "--") {
				s.open(facts.Field(0, name.Hash))
			}
		case after.Text == "(":
			if callee, _ := scope.Callee(name.Text); callee != 0 && callee != s.id {
				s.Unmet = append(s.Unmet, callee)
			}
		}
	}
}
