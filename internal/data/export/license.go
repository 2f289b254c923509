package export

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file recognises a few common licences by their telling phrases. What is not clear stays unknown.

// noticeBytes is how far into a source file its licence is looked for.
const noticeBytes = 4 << 10

var (
	spdxTag     = regexp.MustCompile(`SPDX-License-Identifier:[ \t]*([-+.()\w \t]*[+)\w])`)
	licenseName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|copyright)([-.].*)?$`)
	gnuNotice   = regexp.MustCompile(`gnu (lesser |library |affero )?general public license ` +
		`(?:as published by the free software foundation )?(?:either )?version (2 1|2|3)( of the license)?` +
		`( or at your option any later version)?`)
)

// licensePhrases are in lower case, with a space for any punctuation.
var licensePhrases = []struct {
	id         string
	has, lacks []string
}{
	{id: "MIT", has: []string{"permission is hereby granted free of charge", "shall be included in all copies"}},
	{
		id: "ISC", has: []string{"distribute this software for any purpose with or without fee is hereby granted " +
			"provided"},
	},
	{id: "Zlib", has: []string{"altered source versions must be plainly marked as such"}, lacks: []string{"libpng"}},
	{id: "Apache-2.0", has: []string{"apache license version 2 0"}},
	{id: "MPL-2.0", has: []string{"mozilla public license v", " 2 0 "}},
	{
		id: "BSD-3-Clause", has: []string{"redistribution and use in source and binary forms", "endorse or promote"},
		lacks: []string{"advertising materials"},
	},
	{
		id: "BSD-2-Clause", has: []string{"redistribution and use in source and binary forms", "in binary form must"},
		lacks: []string{"advertising materials", "endorse or promote"},
	},
}

// licenseOfFile returns the SPDX expression that a source file's notice states, or "".
func licenseOfFile(source string) string {
	notice := source[:min(len(source), noticeBytes)]
	if match := spdxTag.FindStringSubmatch(notice); match != nil {
		return match[1]
	}
	return onlyOne(licensesIn(notice))
}

// licenseOfFolder returns the one licence of a folder's licence files, and whether it has any such file.
func licenseOfFolder(folder string) (id string, stated bool) {
	entries, _ := os.ReadDir(folder)
	var ids []string
	for _, entry := range entries {
		if !entry.IsDir() && licenseName.MatchString(entry.Name()) {
			found := licensesIn(readSmallFile(filepath.Join(folder, entry.Name())))
			ids = append(ids, onlyOne(found))
		}
	}
	return onlyOne(ids), len(ids) > 0
}

func onlyOne(ids []string) string {
	if distinct := slices.Compact(slices.Sorted(slices.Values(ids))); len(distinct) == 1 {
		return distinct[0]
	}
	return ""
}

// wordsOf gives a text in lower case, with one space for all that stands between its words.
func wordsOf(text string) string {
	words := make([]byte, 0, len(text))
	for _, c := range text {
		if c = unicode.ToLower(c); 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			words = append(words, byte(c))
		} else if len(words) == 0 || words[len(words)-1] != ' ' {
			words = append(words, ' ')
		}
	}
	return string(words)
}

func licensesIn(text string) (ids []string) {
	words := wordsOf(text)
	occurs := func(phrase string) bool { return strings.Contains(words, phrase) }
	for _, l := range licensePhrases {
		if !slices.ContainsFunc(l.has, func(phrase string) bool { return !occurs(phrase) }) &&
			!slices.ContainsFunc(l.lacks, occurs) {
			ids = append(ids, l.id)
		}
	}
	// A GNU licence's own text goes on to name others, so only the first counts.
	if match := gnuNotice.FindStringSubmatch(words); match != nil {
		family := map[string]string{"": "GPL", "lesser ": "LGPL", "library ": "LGPL", "affero ": "AGPL"}[match[1]]
		id := family + "-" + map[string]string{"2": "2.0", "2 1": "2.1", "3": "3.0"}[match[2]]
		if match[4] != "" {
			id += "-or-later"
		}
		ids = append(ids, id)
	}
	return ids
}
