package wordvec

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

func TestWordsThatAreUsedAlikeLieTogether(t *testing.T) {
	var functions []*statement.Graph
	for i := range 200 {
		body := []string{"p = %s(size * count); if (!p) return;", "for (i = 0; i < %s; i++) sum += a[i];"}[i%2]
		word := []string{"malloc", "rows", "kmalloc", "columns"}[i%4]
		functions = append(functions,
			statement.Read(syntax.Tokenize(fmt.Sprintf("void f(void) { only%d();"+body+"}", i, word))))
	}
	v, err := Train(t.Context(), functions, 1)
	if again, _ := Train(t.Context(), functions, 1); err != nil || !v.Valid() || !reflect.DeepEqual(v, again) {
		t.Fatal("two runs differ", err)
	}
	rows, table := v.Rows(), v.Table()
	distance := func(a, b string) (sum float32) {
		for i := range int32(Width) {
			apart := table[rows[syntax.HashText(a)]*Width+i] - table[rows[syntax.HashText(b)]*Width+i]
			sum += apart * apart
		}
		return sum
	}
	if near, far := distance("malloc", "kmalloc"), distance("malloc", "rows"); near == 0 || 4*near > far {
		t.Errorf("malloc is %g from kmalloc and %g from rows", near, far)
	}
	if rows[syntax.HashText("only7")] != 0 {
		t.Error("a word of one function has a vector")
	}
}
