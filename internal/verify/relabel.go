package verify

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

var lenientJSON = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// member is one key of a JSON object with its value.
type member struct {
	name  string
	value jsontext.Value
}

func membersOf(object []byte) (members []member, err error) {
	d := jsontext.NewDecoder(bytes.NewReader(object), lenientJSON...)
	for _, err = d.ReadToken(); err == nil && d.PeekKind() == '"'; {
		var name jsontext.Token
		if name, err = d.ReadToken(); err == nil {
			m := member{name: name.String()}
			m.value, err = d.ReadValue()
			members = append(members, member{m.name, m.value.Clone()})
		}
	}
	return members, err
}

// relabel replaces the keys that a verdict changes, and keeps any that the user has added.
func relabel(line []byte, sample *schema.Sample) ([]byte, error) {
	var encoded bytes.Buffer
	encodeErr := (&dataset.Record{Sample: *sample}).Encode(&encoded)
	ours, oursErr := membersOf(encoded.Bytes())
	members, err := membersOf(line)
	if err := cmp.Or(encodeErr, oursErr, err); err != nil {
		return nil, err
	}
	for _, m := range ours {
		if !slices.Contains([]string{"cwe", "flaw_lines", "evidence"}, m.name) {
			continue
		}
		if at := slices.IndexFunc(members, func(old member) bool {
			return strings.EqualFold(old.name, m.name)
		}); at >= 0 {
			members[at] = m
		} else {
			members = append(members, m)
		}
	}
	parts := make([][]byte, len(members))
	for i, m := range members {
		name, _ := jsontext.AppendQuote(nil, m.name)
		parts[i] = slices.Concat(name, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}\n")), nil
}
