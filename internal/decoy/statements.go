package decoy

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

var (
	onlyLogs     = reason{"only-logs", "What is gone only wrote a message, and its arguments have no effects."}
	deadStore    = reason{"dead-store", "On every route the variable is assigned again, or the function ends, before it is read."}
	freeOfNull   = reason{"free-of-null", "Freeing a null pointer does nothing, so the check before it was not needed."}
	independence = reason{"independent", "Neither statement has an effect that the other can see, so their order does not matter."}
)

func (d *Finder) offerStatement(n *csyntax.Node) {
	if n.Kind == csyntax.Declarator {
		if len(n.Kids) == 1 && n.Kids[0].Kind != csyntax.InitList && d.isQuiet(n.Kids[0]) && d.isDead(n) {
			d.offer(deadStore, edit.Edit{Kind: edit.DropInitialiser, Node: n})
		}
		return
	}
	// The last statement of ({ ... }) is its value, and one outside a block cannot simply go.
	if n.Parent.Kind != csyntax.Block || n.Parent.Parent.Kind != csyntax.Root && !n.Parent.Parent.Kind.IsStatement() {
		return
	}
	deletion, next := edit.Deleting(n), n.Sibling(1)
	if store := storeOf(n); store != nil && d.isQuiet(store.Kids[1]) && d.isDead(store.Kids[0]) {
		d.offer(deadStore, deletion)
	}
	if d.onlyLogs(n) {
		d.offer(onlyLogs, deletion)
	}
	if d.guardsFree(n) {
		d.offer(freeOfNull, edit.Edit{Kind: edit.UnwrapBranch, Node: n, Kept: n.Kids[1]})
	}
	if d.offerAlone(n); next == nil {
		return
	}
	d.offerWithNext(n, next)
	if d.areIndependent(n, next) {
		d.offer(independence, edit.Edit{Kind: edit.SwapStatements, Node: n, Kept: next})
	}
}

// storeOf returns the plain assignment to a name that a statement is, or nil.
func storeOf(n *csyntax.Node) *csyntax.Node {
	if n.Kind == csyntax.ExprStmt && len(n.Kids) == 1 && n.Kids[0].Is(csyntax.Assign, "=") && n.Kids[0].Kids[0].Kind == csyntax.Name {
		return n.Kids[0]
	}
	return nil
}

// Only these loggers are known to return and to do no more. Names such as error, err and LOG may end the program.
var (
	loggers = idiom.NewVocabulary(`printk perror syslog warnx av_log av_dlog ff_dlog DPRINTF dprintk debug debug2 debug3
		g_debug g_message g_warning qemu_log qemu_log_mask msg_Dbg msg_Warn msg_Err msg_Info TIFFErrorExt TIFFWarningExt`)
	logFamilies = idiom.NewVocabulary(`pr dev netdev netif drm log`)
	logLevels   = idiom.NewVocabulary(`debug dbg vdbg info notice warn warning err`)
	// Whatever the project, a call that ends in one of these words and is given a message is a log.
	lastWords = idiom.NewVocabulary(`debug dbg dprintf dprintk trace warn warning`)
	// A macro that hides a way out, or a message that is a record of security, is no mere log.
	graveWords = []string{"fatal", "panic", "emerg", "abort", "audit", "%n"}
)

func (d *Finder) isLog(call *csyntax.Node) bool {
	if call.Kind != csyntax.Call || call.Kids[0].Kind != csyntax.Name || d.Variable(call.Text) != nil || idiom.NeverReturns(d.Function, call) {
		return false
	}
	family, level, _ := strings.Cut(call.Text, "_")
	words := idiom.Words(call.Text)
	named := len(words) > 0 && lastWords[words[len(words)-1]] && !slices.Contains(words, "set") && !slices.Contains(words, "or") && call.Text != "WARN" ||
		loggers[call.Text] || logFamilies[family] && logLevels[level] && call.Text != "log_err" ||
		call.Text == "fprintf" && len(call.Kids) > 1 && call.Kids[1].Is(csyntax.Name, "stderr")
	text := strings.ToLower(d.Text(call.Span))
	return named && strings.Contains(text, `"`) && !slices.ContainsFunc(graveWords, func(word string) bool { return strings.Contains(text, word) }) &&
		!slices.ContainsFunc(call.Args(), func(arg *csyntax.Node) bool { return !d.isQuiet(arg) })
}

// onlyLogs reports whether a statement does nothing but log, or decide whether to.
func (d *Finder) onlyLogs(n *csyntax.Node) bool {
	all := func(statements []*csyntax.Node) bool {
		return len(statements) > 0 && !slices.ContainsFunc(statements, func(s *csyntax.Node) bool { return !d.onlyLogs(s) })
	}
	switch n.Kind {
	case csyntax.ExprStmt:
		return len(n.Kids) == 1 && d.isLog(n.Kids[0])
	case csyntax.Block:
		return all(n.Kids)
	case csyntax.If:
		return d.isQuiet(n.Kids[0]) && all(n.Kids[1:])
	default:
		return false
	}
}

var freesOfNull = idiom.NewVocabulary(`free kfree vfree kvfree av_free g_free OPENSSL_free`)

// guardsFree recognises "if (p) free(p);".
func (d *Finder) guardsFree(n *csyntax.Node) bool {
	if n.Kind != csyntax.If || len(n.Kids) != 2 || len(n.Kids[1].Statements()) != 1 || !d.isQuiet(n.Kids[0]) {
		return false
	}
	tested, body := n.Kids[0], n.Kids[1].Statements()[0]
	if tested.Is(csyntax.Binary, "!=") && tested.Kids[1].Is(csyntax.Name, "NULL") {
		tested = tested.Kids[0]
	}
	if body.Kind != csyntax.ExprStmt || len(body.Kids) != 1 {
		return false
	}
	call := body.Kids[0]
	return call.Kind == csyntax.Call && len(call.Kids) == 2 && call.Kids[0].Kind == csyntax.Name && freesOfNull[call.Text] &&
		d.Variable(call.Text) == nil && d.Same(tested.Span, call.Kids[1].Span)
}

// areIndependent reports whether two statements only give values to locals that the other does not name.
func (d *Finder) areIndependent(a, b *csyntax.Node) bool {
	targets := func(n *csyntax.Node) []*csyntax.Node {
		if store := storeOf(n); store != nil {
			return store.Kids[:1]
		} else if n.Kind == csyntax.Declaration && !slices.ContainsFunc(d.TokensOf(n.Span), func(t csyntax.Token) bool { return t.IsOneOf("{", "typedef") }) {
			return n.Kids[1:]
		}
		return nil
	}
	isSeenIn := func(other *csyntax.Node) func(*csyntax.Node) bool {
		return func(target *csyntax.Node) bool {
			values := target.Kids
			if target.Kind == csyntax.Name {
				values = target.Parent.Kids[1:]
			}
			return d.local(target) == nil || d.mentions(other.Span, target.Text) || len(values) > 0 && !d.isQuiet(values[0])
		}
	}
	// Two reads of memory may be those of a device, or of another thread's writes.
	return a.Kind == b.Kind && len(targets(a)) > 0 && len(targets(b)) > 0 && (!d.readsMemory(a) || !d.readsMemory(b)) &&
		!slices.ContainsFunc(targets(a), isSeenIn(b)) && !slices.ContainsFunc(targets(b), isSeenIn(a))
}
