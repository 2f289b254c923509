package word

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for name, want := range map[string]string{
		"get_be16_at": "get be at", "xmlFreeDoc": "xml free doc", "TIFFReadTile": "tiff read tile", "__": "", "": "",
	} {
		if got := strings.Join(Split(name), " "); got != want {
			t.Errorf("%s is split into %q, not %q", name, got, want)
		}
	}
	if locks := NewVocabulary("lock"); !locks.In("takeLock") || locks.In("take_block") {
		t.Error("a vocabulary does not go by whole words")
	}
}
