package facts

import "slices"

// maxHandovers is through how many places the address of a function is followed.
const maxHandovers = 4

// linkTargets resolves each call through a pointer to the functions whose addresses get to that pointer.
//
//	static const struct ops png = { .parse = parse_png };
//	format->parse(data, size); // parse_png gets data and size
func (s *Solver) linkTargets() {
	seen, indexed := map[Target]bool{}, s.nodes.count
	var follow func(t Target, depth int)
	follow = func(t Target, depth int) {
		if seen[t] {
			return
		}
		seen[t] = true
		if _, isHook := s.isLinked[t.Place]; isHook {
			s.isLinked[t.Place] = true
			s.linkCall(t.Place, Function(t.Function))
		}
		if node, found := s.find(t.Place); found && node < indexed && depth < maxHandovers {
			for _, at := range s.from(node) {
				if e := s.edges.at(at); s.how(e) == Exact || s.how(e) == Copy {
					follow(Target{s.nodes.at(e.to).key, t.Function}, depth+1)
				}
			}
		}
	}
	for _, t := range s.targets {
		follow(t, 0)
	}
	// What holds none of the project's functions holds another program's.
	for _, hook := range slices.DeleteFunc(s.hooks, func(hook Key) bool { return s.isLinked[hook] }) {
		s.linkIfUsed(Origin(Foreign), Result(hook), Result(hook), Copy)
		for place := range MaxParameters {
			s.linkIfUsed(Origin(Data), Output(hook, place), Output(hook, place), Shared)
		}
	}
}

func (s *Solver) linkCall(hook, callee Key) {
	s.linkIfUsed(Result(callee), Result(hook), Result(hook), Copy)
	for place := range MaxParameters {
		s.linkIfUsed(Parameter(hook, place), Parameter(callee, place), Parameter(hook, place), Copy)
		if _, isFilled := s.find(Output(callee, place)); isFilled {
			s.linkIfUsed(Output(callee, place), Output(hook, place), Output(hook, place), Shared)
		}
	}
}

// linkIfUsed adds a flow, if some survey has mentioned one of its ends.
func (s *Solver) linkIfUsed(from, to, end Key, how Transfer) {
	if _, isUsed := s.find(end); isUsed {
		s.link(&Flow{From: from, To: to, Limit: Everything, Times: 1, How: how})
	}
}
