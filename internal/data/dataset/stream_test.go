package dataset_test

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

func TestStartsDataset(t *testing.T) {
	const function = "int f(int a, int b) { return a; }"
	for opening, want := range map[string]bool{
		"": false, "static int a, b;\n": false, "static\tint\n": false, "#include <a.h>\n": false,
		"[[nodiscard]] ":      false,
		"/* func,target */\n": false, "static int a,\n b;\n": false, "struct s t[] = {\n{\"a\", 1},\n};\n": false,
		"func,target\n": true, "\ufeffbody;is bad\r\n": true, ",body,y\n": true, "id\tbody\ty\n": true,
		"{\"func\": \"": true, "[\n {": true, "# exported\n{\"func\": \"": true, "\x1f\x8b\x08\x00": true,
	} {
		if dataset.StartsDataset([]byte(opening+function)) != want {
			t.Errorf("%q: want %v", opening, want)
		}
	}
}
