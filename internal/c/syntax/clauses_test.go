package syntax

import (
	"slices"
	"testing"
)

// Parsing an outline clause by clause gives what parsing it whole gives.
func FuzzClauses(f *testing.F) {
	for _, outline := range []string{
		"{int x=x->x;x(x);if(x>=x)return-x;x->x[x]=x;return 0;}",
		"{if(x)x++;else if(!x){x=0;x=x?x:0;}else(x)(x);x--;}",
		"{do x++;while(x<0);for(int x=0;x<x;x++)x(x);x();while(x){}}",
		"{switch(x){case 0:case 0:x=0;x=x;break;default:;int x={0,{x}};}x:x(x);x:(x)++;goto x;}",
	} {
		var s skeleton
		if text := []byte(outline); !s.cut(text) || !s.join(newGrammarParser(), text) {
			f.Errorf("%s had to be parsed whole", outline)
		}
		f.Add(outline)
	}
	f.Add("{if(x)int x;x x;}")
	f.Add("{else x;}")
	f.Add("{x;while(x);x;}")
	parser := newGrammarParser()
	f.Fuzz(func(t *testing.T, body string) {
		function, err := Parse("void f(void) " + body)
		if err != nil || function.Damaged { // the grammar takes a stray keyword for a name
			return
		}
		o := outline{tokens: function.Tokens, live: liveTokens(function.Tokens, isNotDead)}
		_, start, err := o.matchBrackets()
		if err != nil {
			return
		}
		o.statements(start, o.after(start))
		var s skeleton
		got, _, _ := s.parse(parser, o.text)
		got = slices.Clone(got)
		if want, damaged, _ := parser.parse(o.text); !damaged && !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", o.text, got, want)
		}
	})
}
