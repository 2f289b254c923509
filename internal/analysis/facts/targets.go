package facts

import "slices"

// maxHandovers is through how many places the address of a function is followed.
const maxHandovers = 4

// linkTargets resolves each call through a pointer to the functions whose addresses get to that pointer.
//
//	static const struct ops png = { .parse = parse_png };
//	format->parse(data, size); // parse_png gets data and size
func (s *solver) linkTargets(surveys []*Survey) {
	isLinked := map[Key]bool{}
	var hooks []Key
	for _, survey := range surveys {
		for _, hook := range survey.Hooks {
			if _, isKnown := isLinked[hook]; !isKnown {
				isLinked[hook], hooks = false, append(hooks, hook)
			}
		}
	}
	seen, indexed := map[Target]bool{}, int32(len(s.facts))
	var follow func(t Target, depth int)
	follow = func(t Target, depth int) {
		if seen[t] {
			return
		}
		seen[t] = true
		if _, isHook := isLinked[t.Place]; isHook {
			isLinked[t.Place] = true
			s.linkCall(t.Place, Function(t.Function))
		}
		if node, found := s.at[t.Place]; found && node < indexed && depth < maxHandovers {
			for _, at := range s.from(node) {
				if e := s.edges[at]; e.How == Exact || e.How == Copy {
					follow(Target{e.To, t.Function}, depth+1)
				}
			}
		}
	}
	for _, survey := range surveys {
		for _, t := range survey.Targets {
			follow(t, 0)
		}
	}
	// What holds none of the project's functions holds another program's.
	for _, hook := range slices.DeleteFunc(hooks, func(hook Key) bool { return isLinked[hook] }) {
		s.linkIfUsed(Origin(Foreign), Result(hook), Result(hook), Copy)
		for place := range MaxParameters {
			s.linkIfUsed(Origin(Data), Output(hook, place), Output(hook, place), Shared)
		}
	}
}

func (s *solver) linkCall(hook, callee Key) {
	s.linkIfUsed(Result(callee), Result(hook), Result(hook), Copy)
	for place := range MaxParameters {
		s.linkIfUsed(Parameter(hook, place), Parameter(callee, place), Parameter(hook, place), Copy)
		if _, isFilled := s.at[Output(callee, place)]; isFilled {
			s.linkIfUsed(Output(callee, place), Output(hook, place), Output(hook, place), Shared)
		}
	}
}

// linkIfUsed adds a flow, if some survey has mentioned one of its ends.
func (s *solver) linkIfUsed(from, to, end Key, how Transfer) {
	if _, isUsed := s.at[end]; isUsed {
		s.link(&Flow{From: from, To: to, Limit: Everything, Times: 1, How: how})
	}
}
