package main

import (
	"fmt"
	"slices"
	"strings"
)

// choose returns the choice that a flag's value names, in any letter case.
func choose[Choice ~string](flag, value string, choices []Choice) (Choice, error) {
	choice := Choice(strings.ToLower(value))
	if !slices.Contains(choices, choice) {
		return "", usageError{fmt.Errorf("--%s %q is not one of %s", flag, value, strings.Join(namesOf(choices), ", "))}
	}
	return choice, nil
}

// chooseEach puts the choice that each of a flag's values names in its place.
func chooseEach(flag string, values, choices []string) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = choose(flag, values[i], choices)
	}
	return err
}

func namesOf[Choice ~string](choices []Choice) []string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return names
}
