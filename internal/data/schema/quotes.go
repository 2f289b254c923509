package schema

import "strings"

// QuotesIn returns the pieces of code that some sentences cite in backquotes.
func QuotesIn(sentences ...string) (quotes []string) {
	for _, sentence := range sentences {
		for parts := strings.Split(sentence, "`"); len(parts) > 2; parts = parts[2:] {
			quotes = append(quotes, parts[1])
		}
	}
	return quotes
}

// Quotes returns the pieces of code that the explanation cites.
func (e *Evidence) Quotes() []string {
	return QuotesIn(e.Why, e.Reason.Operation, e.Reason.Needs, e.Reason.Ensured, e.Reason.Broken)
}
