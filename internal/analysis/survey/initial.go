package survey

import (
	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// ofVariable returns what a global's initialiser gives to fields, or nil.
func ofVariable(session *ir.Session, id project.ID) (made *facts.Survey) {
	session.ReadInitials(id, func(tokens []syntax.Token, initials []ir.Initial) {
		s := newSurveyor(id, nil)
		s.initialise(initials, tokens)
		made = s.done()
	})
	return made
}

func (s *surveyor) initialise(initials []ir.Initial, tokens []syntax.Token) {
	for _, i := range initials {
		if i.Field == nil {
			continue
		}
		field, e := facts.Field(i.Field.Owner.ID(), i.Field.Hash), i.Value
		for e != nil && e.Op == ir.Convert && e.X.Op != ir.Const {
			e = e.X
		}
		switch {
		case e == nil:
			s.open(field)
		case e.Op == ir.Const && e.IsExact:
			s.addConstant(e.Value, e.Value, field, tokens[e.First].Start)
		case e.Op == ir.Global && e.Object != nil && e.Object.IsFunction:
			s.Targets = append(s.Targets, facts.Target{Place: field, Function: e.Object.Definition})
			s.addConstant(1, absint.Infinity, field, tokens[e.First].Start)
		default:
			// It is a writer too, which shows nothing of a buffer's size.
			s.open(field)
			s.Duties = append(s.Duties, field)
		}
	}
}
