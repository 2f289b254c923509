package facts

// Solution is the facts of a project. It never changes, so any number of goroutines may use it. The zero value is for
// a function that comes alone.
type Solution struct {
	at      map[Key]int32
	facts   chunks[Fact]
	steps   chunks[Step]
	demands map[Key][]Demand
}

var (
	unknown = Fact{Range: Everything}
	origins = func() (all [causes]Fact) {
		for _, cause := range Causes {
			all[cause] = originFact(cause)
		}
		return all
	}()
	// anyArgument is what a caller may pass of whom nothing is known.
	anyArgument = func() Fact {
		f := originFact(Argument)
		f.Content[Data] = true
		return f
	}()
)

// Of returns the fact of a place.
func (s *Solution) Of(key Key) *Fact {
	if at, found := s.at[key]; found {
		return s.facts.at(at)
	}
	switch {
	case key.IsOrigin():
		return &origins[key-Origin(0)]
	case key.IsField(), key.kind() == other && s.at == nil:
		return &origins[Foreign]
	case key.IsParameter() && s.at == nil:
		return &anyArgument
	case key.IsParameter():
		return &origins[Foreign]
	}
	return &unknown
}

// Receive adds what a flow brings to a fact that is not the solution's own.
func (s *Solution) Receive(f *Fact, flow *Flow) { f.receive(flow, s.Of(flow.From)) }

// Demands returns some of the operations that rely on a field's range.
func (s *Solution) Demands(field Key) []Demand { return s.demands[field] }
