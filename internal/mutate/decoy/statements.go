package decoy

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// RedundantGuard is the rule of a decoy that takes out a test which is never true.
const RedundantGuard = "redundant-guard"

var (
	onlyLogs  = reason{"only-logs", "What is gone only wrote a message, and its arguments have no effects."}
	deadStore = reason{
		"dead-store", "On every route the variable is assigned again, or the function ends, before it is read.",
	}
	freeOfNull = reason{"free-of-null", "Freeing a null pointer does nothing, so the check before it was not needed."}
	redundant  = reason{
		RedundantGuard, "What comes before it already rules out the case that the lost test was for.",
	}
	independence = reason{
		"independent", "Neither statement has an effect that the other can see, so their order does not matter.",
	}
)

func (d *Finder) offerStatement(n *syntax.Node) {
	if n.Kind == syntax.Declarator {
		if len(n.Children) == 1 && n.Children[0].Kind != syntax.InitList && d.isQuiet(n.Children[0]) && d.isDead(n) {
			d.offer(deadStore, edit.Edit{Kind: edit.DropInitialiser, Node: n})
		}
		return
	}
	// The last statement of ({ ... }) is its value, and one outside a block cannot simply go.
	if n.Parent.Kind != syntax.Block || n.Parent.Parent.Kind != syntax.Root && !n.Parent.Parent.Kind.IsStatement() {
		return
	}
	deletion, next := edit.Deleting(n), n.Sibling(1)
	if store := storeOf(n); store != nil && d.isQuiet(store.Children[1]) && d.isDead(store.Children[0]) {
		d.offer(deadStore, deletion)
	}
	if d.onlyLogs(n) {
		d.offer(onlyLogs, deletion)
	}
	if n.Kind == syntax.If && len(n.Children) == 2 && d.isQuiet(n.Children[0]) && !d.readsMemory(n.Children[0]) {
		d.offerRedundant(n)
	}
	if d.guardsFree(n) {
		d.offer(freeOfNull, edit.Edit{Kind: edit.UnwrapBranch, Node: n, Kept: n.Children[1]})
	}
	d.offerAlone(n)
	if next == nil {
		return
	}
	d.offerWithNext(n, next)
	if d.areIndependent(n, next) {
		d.offer(independence, edit.Edit{Kind: edit.SwapStatements, Node: n, Kept: next})
	}
}

// offerRedundant offers to delete a guard, or an operand of its "||", that can never be true.
func (d *Finder) offerRedundant(guard *syntax.Node) {
	if len(d.facts.Redundant) == 0 || !d.Plain(syntax.Span{End: len(d.Tokens)}) || slices.ContainsFunc(d.Subtree(guard),
		func(n *syntax.Node) bool { return n.Kind == syntax.Label || n.Kind == syntax.Case }) {
		return
	}
	isDead := func(test *syntax.Node) bool {
		for test.Kind == syntax.Paren || test.Is(syntax.Unary, "!") {
			test = test.Children[0]
		}
		return !test.IsLogical() && slices.ContainsFunc(d.facts.Redundant, func(s syntax.Span) bool {
			return s.Contains(test.Span) && s.Len() <= test.Len()+1
		})
	}
	switch test := guard.Children[0]; {
	case isDead(test):
		d.offer(redundant, edit.Deleting(guard))
	case test.Is(syntax.Binary, "||") && isDead(test.Children[1]):
		d.offer(redundant, edit.Edit{Kind: edit.KeepOperand, Node: test, Kept: test.Children[0]})
	case test.Is(syntax.Binary, "||") && isDead(test.Children[0]):
		d.offer(redundant, edit.Edit{Kind: edit.KeepOperand, Node: test, Kept: test.Children[1]})
	}
}

// storeOf returns the plain assignment to a name that a statement is, or nil.
func storeOf(n *syntax.Node) *syntax.Node {
	if n.Kind == syntax.ExprStmt && len(n.Children) == 1 && n.Children[0].Is(syntax.Assign, "=") &&
		n.Children[0].Children[0].Kind == syntax.Name {
		return n.Children[0]
	}
	return nil
}

// Only these loggers are known to return and to do no more. Names such as error, err and LOG may end the program.
var (
	loggers = word.NewVocabulary(`printk perror syslog warnx av_log av_dlog ff_dlog DPRINTF dprintk debug debug2 debug3
		g_debug g_message g_warning qemu_log qemu_log_mask msg_Dbg msg_Warn msg_Err msg_Info TIFFErrorExt
		TIFFWarningExt`)
	logFamilies = word.NewVocabulary(`pr dev netdev netif drm log`)
	logLevels   = word.NewVocabulary(`debug dbg vdbg info notice warn warning err`)
	// Whatever the project, a call that ends in one of these words and is given a message is a log.
	lastWords = word.NewVocabulary(`debug dbg dprintf dprintk trace warn warning`)
	// A macro that hides a way out, or a message that is a record of security, is no mere log.
	graveWords = []string{"fatal", "panic", "emerg", "abort", "audit", "%n"}
)

func (d *Finder) isLog(call *syntax.Node) bool {
	if call.Kind != syntax.Call || call.Children[0].Kind != syntax.Name || d.Variable(call.Text) != nil ||
		idiom.NeverReturns(call) || d.facts.MayNotReturn != nil && d.facts.MayNotReturn(call.Text) {
		return false
	}
	family, level, _ := strings.Cut(call.Text, "_")
	words := word.Split(call.Text)
	named := len(words) > 0 && lastWords[words[len(words)-1]] && !slices.Contains(words, "set") &&
		!slices.Contains(words, "or") && call.Text != "WARN" ||
		loggers[call.Text] || logFamilies[family] && logLevels[level] && call.Text != "log_err" ||
		call.Text == "fprintf" && len(call.Children) > 1 && call.Children[1].Is(syntax.Name, "stderr")
	text := strings.ToLower(d.Text(call.Span))
	return named && strings.Contains(text, `"`) && !slices.ContainsFunc(graveWords, func(word string) bool {
		return strings.Contains(text, word)
	}) &&
		!slices.ContainsFunc(call.Args(), func(arg *syntax.Node) bool { return !d.isQuiet(arg) })
}

// onlyLogs reports whether a statement does nothing but log, or decide whether to.
func (d *Finder) onlyLogs(n *syntax.Node) bool {
	all := func(statements []*syntax.Node) bool {
		return len(statements) > 0 && !slices.ContainsFunc(statements, func(s *syntax.Node) bool {
			return !d.onlyLogs(s)
		})
	}
	switch n.Kind {
	case syntax.ExprStmt:
		return len(n.Children) == 1 && d.isLog(n.Children[0])
	case syntax.Block:
		return all(n.Children)
	case syntax.If:
		return d.isQuiet(n.Children[0]) && all(n.Children[1:])
	default:
		return false
	}
}

var freesOfNull = word.NewVocabulary(`free kfree vfree kvfree av_free g_free OPENSSL_free`)

// guardsFree recognises "if (p) free(p);".
func (d *Finder) guardsFree(n *syntax.Node) bool {
	if n.Kind != syntax.If || len(n.Children) != 2 || len(n.Children[1].Statements()) != 1 ||
		!d.isQuiet(n.Children[0]) {
		return false
	}
	tested, body := n.Children[0], n.Children[1].Statements()[0]
	if tested.Is(syntax.Binary, "!=") && tested.Children[1].Is(syntax.Name, "NULL") {
		tested = tested.Children[0]
	}
	if body.Kind != syntax.ExprStmt || len(body.Children) != 1 {
		return false
	}
	call := body.Children[0]
	return call.Kind == syntax.Call && len(call.Children) == 2 && call.Children[0].Kind == syntax.Name &&
		freesOfNull[call.Text] &&
		d.Variable(call.Text) == nil && d.Same(tested.Span, call.Children[1].Span)
}

// areIndependent reports whether two statements only give values to locals that the other does not name.
func (d *Finder) areIndependent(a, b *syntax.Node) bool {
	targets := func(n *syntax.Node) []*syntax.Node {
		if store := storeOf(n); store != nil {
			return store.Children[:1]
		} else if n.Kind == syntax.Declaration && !slices.ContainsFunc(d.TokensOf(n.Span), func(t syntax.Token) bool {
			return t.IsOneOf("{", "typedef")
		}) {
			return n.Children[1:]
		}
		return nil
	}
	isSeenIn := func(other *syntax.Node) func(*syntax.Node) bool {
		return func(target *syntax.Node) bool {
			values := target.Children
			if target.Kind == syntax.Name {
				values = target.Parent.Children[1:]
			}
			return d.local(target) == nil || d.mentions(other.Span, target.Text) ||
				len(values) > 0 && !d.isQuiet(values[0])
		}
	}
	// Two reads of memory may be those of a device, or of another thread's writes.
	return a.Kind == b.Kind && len(targets(a)) > 0 && len(targets(b)) > 0 && (!d.readsMemory(a) || !d.readsMemory(b)) &&
		!slices.ContainsFunc(targets(a), isSeenIn(b)) && !slices.ContainsFunc(targets(b), isSeenIn(a))
}
