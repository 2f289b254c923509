package weakness

import "cmp"

// sanitizerTitles names the weaknesses that only a sanitizer's report shows.
var sanitizerTitles = map[int]string{
	119: "access outside a buffer", 758: "undefined behaviour", 763: "release of an invalid pointer", 825: "expired pointer",
}

// Title names a weakness that a sample can have, or is empty.
func Title(cwe string) string { return cmp.Or(Titles[CWENumber(cwe)], sanitizerTitles[CWENumber(cwe)]) }
