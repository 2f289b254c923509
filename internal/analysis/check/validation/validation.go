// Package validation has the checks that are heuristic by nature: of permissions, of paths and formats, and of values
// that only a function which is not understood has vetted.
package validation

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "validation", Rules: []string{"validation", "permission", "path-traversal", "format", "error-check"},
	Branch: branch, Result: result, Access: access, Call: call, Store: store,
}

var (
	vetted      = absint.NewProperty("vetted")
	permitted   = absint.NewProperty("permitted")
	confined    = absint.NewProperty("confined")
	literal     = absint.NewProperty("literal")
	dropsRights = absint.NewProperty("drops-rights")
)

var (
	// answer marks what a call has said of the caller's rights, and granted the same once a guard has let the path by.
	answer, granted = absint.NewMarkKind(), absint.NewMarkKind()
	// noDots marks a path in which ".." was looked for.
	noDots = absint.NewMarkKind()
)

func result(r *absint.Run, c *absint.CallResult) {
	switch {
	case c.Model.Traits.Has(model.Authorises):
		r.SetMark(absint.Mark{Kind: answer, Subject: c.Result})
	case c.Model.Name == "strstr" && len(c.Values) == 2 && strings.Contains(r.Symbol(c.Values[1].Form).Name, ".."):
		r.SetMark(absint.Mark{Kind: noDots, Subject: c.Values[0], Guard: c.Guard, Span: c.Span})
	}
}

// branch notes that a path has passed a test of the caller's rights.
//
//	if (!capable(CAP_SYS_ADMIN))
//		return -EPERM;
func branch(r *absint.Run, b *absint.Branch) {
	if guard := b.Edge.Guard(); b.Rejects {
		r.ClearMarks(granted)
	} else if r.Function.Guards[guard].Role == ir.Check && isPermission(r, b.Tested) {
		r.ClearMarks(granted)
		r.SetMark(absint.Mark{Kind: granted, Subject: b.Tested, Guard: guard})
	}
}

func isPermission(r *absint.Run, v absint.Value) bool {
	if own := r.Symbol(v.Form); own.Kind == absint.Loaded {
		field := r.Symbol(own.A.Form)
		return field.Kind == absint.Member && !own.Flags.Has(absint.IsPointer) && model.IsPermissionName(field.Name)
	}
	return r.State.Mark(answer, absint.Value{Form: v.Form}) != nil
}

// access requires that an index, a size or a buffer which the original has validated still is.
func access(r *absint.Run, a *absint.Access) {
	if a.Base == 0 || a.IsCall || a.IsHandle || r.Original == nil && len(r.State.Marks) == 0 {
		return
	}
	end := r.Add(a.Address, a.Size)
	subject := r.Sub(end, absint.Value{Form: a.Base})
	m := r.State.Vetting(subject)
	if m == nil && (a.Element > 0 || r.Symbol(a.Base).Flags.Has(absint.ToBytes)) {
		subject = absint.Value{Form: a.Base}
		m = r.State.Vetting(subject)
	}
	o := absint.Obligation{Property: vetted, Site: a.Site, Subject: end.Form}
	if m != nil && !m.Maybe {
		g := r.Function.Guards[m.Guard]
		if m.Guessed && (g.Test == 0 || r.Function.Guards[g.Test].Role == ir.Check) {
			r.Holds(o, absint.Warrant{
				Support: absint.Support{absint.Edge(m.Guard)}, Span: m.Span, Limits: []absint.Value{subject},
			})
		}
		return
	}
	if warrant := r.Fails(o); warrant != nil && r.State.Tested(warrant.Limits[0].Form) == (absint.Support{}) {
		r.Report(absint.Finding{
			Rule: "validation", CWE: []int{20}, At: a.Span, Via: a.Via, Warrant: warrant, Subject: warrant.Limits[0],
			Bad:     facts.Everything,
			Trigger: schema.TriggerInput,
			Words:   unvettedWords(*a, *warrant), IsGuessed: true,
		})
	}
}

func call(r *absint.Run, c *absint.Call) {
	if format, formats := c.Value(model.Format); formats {
		checkFormat(r, c, format)
	}
	if path, opens := c.Value(model.Path); opens {
		checkPath(r, c, path)
	}
	if c.Model.Traits.Has(model.Privileged) {
		checkRights(r, c)
	}
	if c.Model.Role(0) == model.Any || c.Model.Place(model.Path) >= 0 || c.Model.Place(model.Sent) >= 0 {
		checkPermission(r, c.Place)
	}
}

func store(r *absint.Run, s *absint.Store) {
	if s.Address.Form != 0 && r.Symbol(r.Root(s.Address)).Kind != absint.Local {
		checkPermission(r, s.Place)
	}
}

func checkPermission(r *absint.Run, at ir.Place) {
	o := absint.Obligation{Property: permitted, Site: at.Site}
	if m := r.State.FirstMark(granted); m != nil && !m.Maybe {
		r.Holds(o, absint.Warrant{Support: absint.Support{absint.Edge(m.Guard)}})
		return
	}
	if r.Original == nil && r.State.Cause != absint.Ordinary || len(r.Findings) > 0 {
		return
	}
	if warrant := r.Fails(o); warrant != nil {
		r.Report(absint.Finding{
			Rule: "permission", CWE: []int{862}, At: at.Span, Warrant: warrant, Trigger: schema.TriggerInput,
			Words: permissionWords, IsGuessed: true,
		})
	}
}

func checkFormat(r *absint.Run, c *absint.Call, format absint.Value) {
	o := absint.Obligation{Property: literal, Site: c.Site}
	own := r.Symbol(r.Base(format))
	if own.Kind == absint.Literal {
		if own.Name == "%s" || own.Name == `%s\n` {
			r.Holds(o, absint.Warrant{})
			r.Rely(c.Span, absint.OnGuard)
		}
		return
	}
	if r.Fails(o) != nil && (own.Kind == absint.Param || own.Kind == absint.Local || own.Name == "getenv") {
		r.Report(absint.Finding{
			Rule: "format", CWE: []int{134}, At: c.Span, Subject: format, Bad: facts.Everything,
			Trigger: schema.TriggerInput,
			Words:   formatWords, IsAssumed: true,
		})
	}
}

// checkPath requires that a path is opened only after a search for ".." has found nothing, if the original searches.
func checkPath(r *absint.Run, c *absint.Call, path absint.Value) {
	o := absint.Obligation{Property: confined, Site: c.Site}
	for _, m := range r.State.Marks {
		if test := r.Function.Guards[m.Guard].Test; m.Kind == noDots && test != 0 {
			r.Holds(o, absint.Warrant{Support: absint.Support{absint.Edge(m.Guard)}})
			return
		}
	}
	if warrant := r.Fails(o); warrant != nil {
		r.Report(absint.Finding{
			Rule: "path-traversal", CWE: []int{22}, At: c.Span, Warrant: warrant, Trigger: schema.TriggerInput,
			Words: pathWords(path), IsAssumed: true,
		})
	}
}

// checkRights requires that the result of giving up rights is tested.
func checkRights(r *absint.Run, c *absint.Call) {
	o := absint.Obligation{Property: dropsRights, Site: c.Site}
	if r.Function.Guards[c.Guard].Test != 0 {
		r.Holds(o, absint.Warrant{Support: absint.Support{absint.Edge(c.Guard)}})
	} else if warrant := r.Fails(o); warrant != nil {
		r.Report(absint.Finding{
			Rule: "error-check", CWE: []int{252}, At: c.Span, Warrant: warrant, Trigger: schema.TriggerFailure,
			Words: rightsWords,
		})
	}
}
