package bounds

import (
	"regexp"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// spareOf returns what the project says of a buffer's size less a length, in bytes or in elements, or nil.
func spareOf(r *absint.Run, a *absint.Access, length absint.Form) *facts.Fact {
	if spare := r.Spare(a.Base, length, 1); spare != nil || a.Element <= 1 {
		return spare
	}
	return r.Spare(a.Base, length, a.Element)
}

// isTied reports whether some caller, or some writer of a field, makes a number the length of a buffer.
func isTied(r *absint.Run, a *absint.Access, length absint.Form) bool {
	spare := spareOf(r, a, length)
	return spare != nil && !spare.Seen[facts.Literal].IsEmpty()
}

// roomOf returns the least size that all callers or writers give a buffer, or 0.
func roomOf(r *absint.Run, a *absint.Access) int64 {
	if buffer := r.Symbol(a.Base); buffer.IsHeld() {
		least, _ := r.Facts.Of(facts.Room(buffer.Source)).Range.Ends()
		return max(least, 0)
	}
	return 0
}

// hasRoom reports whether every buffer that gets here is larger than the limit by as much as an access can pass it.
//
//	static int kind(const char *packet, int n) { return n < 2 ? -1 : packet[1]; }
//	char packet[512];
//	kind(packet, recv(fd, packet, 512, 0)); // without the test it reads stale bytes, but none outside
func hasRoom(r *absint.Run, a *absint.Access, o overrun) bool {
	if most, _ := r.State.Upper(r.Sub(o.end, absint.Value{Form: a.Base})); most <= roomOf(r, a) {
		return true
	}
	for _, term := range r.Terms(o.limit.Form) {
		if spare := spareOf(r, a, term.Symbol); spare != nil {
			if least, _ := spare.Range.Ends(); o.most <= least-o.limit.K {
				return true
			}
		}
	}
	return false
}

var vectorName = regexp.MustCompile(`(?i)argv|argp|envp|pathv`)

// isVector reports whether a buffer ends in a null pointer that its count leaves out. A read that goes on meets that
// first, which is no overrun.
//
//	for (i = 1; i <= argc; i++)
//		puts(argv[i]);
func isVector(r *absint.Run, a *absint.Access) bool {
	buffer := r.Symbol(a.Base)
	if buffer.Kind == absint.Loaded {
		buffer = r.Symbol(buffer.A.Form)
	}
	return !a.IsWrite && a.Element == ctype.WordBytes && vectorName.MatchString(buffer.Name)
}

// limitTraits says how far the project bears a limit out.
func limitTraits(r *absint.Run, a *absint.Access, limit absint.Value) (traits []string) {
	if roomOf(r, a) > 0 {
		traits = append(traits, "room-known")
	}
	for _, term := range r.Terms(limit.Form) {
		if isTied(r, a, term.Symbol) {
			return append(traits, "limit-tied")
		} else if spareOf(r, a, term.Symbol) != nil {
			return append(traits, "limit-loose")
		}
	}
	return traits
}

var withinDemand = absint.NewProperty("within-demand")

// keep requires that a field gets no value which is too large for an array that another function indexes by it.
//
//	if (n > MAX_CHANNELS)
//		return -1;
//	s->channels = n; // mix() counts up to it, and does not test it
func keep(r *absint.Run, e *absint.Store) {
	r.EachDemand(e, withinDemand, func(d *facts.Demand, o absint.Obligation) {
		if d.IsDivisor {
			return
		}
		if most, why := r.State.Upper(e.Value); most <= d.Most {
			r.Holds(o, absint.Warrant{Support: why})
		} else if warrant := r.Fails(o); warrant != nil && warrant.Support.IsGuarded() {
			f := absint.Finding{
				Rule: "upper-bound", CWE: []int{125}, At: e.Span, Via: absint.ViaDemand(d), Subject: e.Value,
				Bad: absint.From(d.Most + 1), Warrant: warrant, Traits: []string{"kept", "limit:" + declared},
				Words: demandWords(d), IsAssumed: true,
			}
			if d.IsWrite {
				f.CWE, f.Traits = []int{787}, append(f.Traits, "write")
			}
			r.Report(f)
		}
	})
}
