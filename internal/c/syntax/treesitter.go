package syntax

/*
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The part of tree-sitter's API that is used here. The Go binding links the library but does not
// export its header, and going through the binding would cost several cgo calls a node.
typedef struct { uint32_t context[4]; const void *id, *tree; } Node;
typedef struct { const void *tree, *id; uint32_t context[3]; } Cursor;
typedef struct { uint32_t row, column; } Point;
typedef struct {
	void *payload;
	const char *(*read)(void *, uint32_t, Point, uint32_t *);
	int encoding;
	void *decode;
} Input;
typedef struct { void *payload; uint32_t offset; bool has_error; } ParseState;
typedef struct { void *payload; bool (*progress)(ParseState *); } ParseOptions;

void ts_set_allocator(void *, void *, void *, void *);
void *ts_parser_new(void);
void ts_parser_delete(void *);
void ts_parser_reset(void *);
bool ts_parser_set_language(void *, const void *);
void *ts_parser_parse_with_options(void *, const void *, Input, ParseOptions);
void ts_tree_delete(void *);
Node ts_tree_root_node(const void *);
Cursor ts_tree_cursor_new(Node);
void ts_tree_cursor_delete(Cursor *);
Node ts_tree_cursor_current_node(const Cursor *);
bool ts_tree_cursor_goto_first_child(Cursor *);
bool ts_tree_cursor_goto_next_sibling(Cursor *);
bool ts_tree_cursor_goto_parent(Cursor *);
bool ts_node_is_named(Node);
bool ts_node_has_error(Node);
uint16_t ts_node_symbol(Node);
uint32_t ts_node_start_byte(Node);
uint32_t ts_node_end_byte(Node);

typedef struct { uint32_t start, end; uint16_t symbol, depth; } Flat;
typedef struct { const char *text; uint32_t length; int64_t budget; } Job;

enum { OVER_BUDGET = -1, TOO_DEEP = -2 };

static const char *read_text(void *payload, uint32_t at, Point point, uint32_t *length) {
	Job *job = payload;
	*length = at < job->length ? job->length - at : 0;
	return job->text + (*length ? at : 0);
}

static bool out_of_budget(ParseState *state) { return --((Job *)state->payload)->budget < 0; }

// flatten parses text and writes the named nodes to out in preorder. It returns their number.
static int flatten(void *parser, const char *text, uint32_t length, int64_t budget,
		Flat *out, int room, int max_depth, bool *damaged) {
	Job job = {text, length, budget};
	void *tree = ts_parser_parse_with_options(parser, NULL,
		(Input){&job, read_text, 0, NULL}, (ParseOptions){&job, out_of_budget});
	if (!tree) {
		ts_parser_reset(parser);
		return OVER_BUDGET;
	}
	*damaged = ts_node_has_error(ts_tree_root_node(tree));
	Cursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree));
	int count = 0;
	for (int depth = 0; depth >= 0;) {
		Node node = ts_tree_cursor_current_node(&cursor);
		if (ts_node_is_named(node)) {
			if (depth > max_depth || count == room) {
				count = depth > max_depth ? TOO_DEEP : OVER_BUDGET;
				break;
			}
			uint32_t start = ts_node_start_byte(node), end = ts_node_end_byte(node);
			out[count++] = (Flat){start, end, ts_node_symbol(node), depth};
			if (end - start > 1 && ts_tree_cursor_goto_first_child(&cursor)) {
				depth++;
				continue;
			}
		}
		while (depth >= 0 && !ts_tree_cursor_goto_next_sibling(&cursor)) {
			ts_tree_cursor_goto_parent(&cursor);
			depth--;
		}
	}
	ts_tree_cursor_delete(&cursor);
	ts_tree_delete(tree);
	return count;
}
*/
import "C"

import (
	"runtime"
	"slices"
	"sync"
	"unsafe"

	treesitter "github.com/tree-sitter/go-tree-sitter"
	grammar "github.com/tree-sitter/tree-sitter-c/bindings/go"
)

// UseNativeAllocator makes tree-sitter call malloc directly. Its Go binding otherwise sends every
// allocation through Go, which costs a third of the parse time. Both use the same heap.
func UseNativeAllocator() { C.ts_set_allocator(nil, nil, nil, nil) }

// symbolNames gives the grammar's name for each symbol.
var symbolNames = sync.OnceValue(func() []string {
	UseNativeAllocator()
	language := treesitter.NewLanguage(grammar.Language())
	names := make([]string, language.NodeKindCount())
	for id := range names {
		names[id] = language.NodeKindForId(uint16(id))
	}
	return names
})

// flatNode is a named node of tree-sitter's tree. Its layout is that of Flat above.
type flatNode struct {
	start, end    uint32
	symbol, depth uint16
}

// grammarParser wraps one tree-sitter parser, for use by one goroutine at a time.
type grammarParser struct {
	handle unsafe.Pointer
	nodes  []flatNode
}

func newGrammarParser() *grammarParser {
	symbolNames()
	p := &grammarParser{handle: C.ts_parser_new()}
	C.ts_parser_set_language(p.handle, grammar.Language())
	runtime.AddCleanup(p, func(handle unsafe.Pointer) { C.ts_parser_delete(handle) }, p.handle)
	return p
}

// parse returns the named nodes in preorder, valid until the next call. Error recovery can take
// quadratic time, so the work is capped by a count of steps: a clock would make results vary.
func (p *grammarParser) parse(text []byte) (nodes []flatNode, damaged bool, err error) {
	room := 2*len(text) + 16
	p.nodes = slices.Grow(p.nodes[:0], room)[:room]
	var hasError C.bool
	count := C.flatten(p.handle, (*C.char)(unsafe.Pointer(&text[0])), C.uint32_t(len(text)), C.int64_t(len(text)/8+50),
		(*C.Flat)(unsafe.Pointer(&p.nodes[0])), C.int(room), maxTreeDepth, &hasError)
	runtime.KeepAlive(p)
	switch count {
	case C.OVER_BUDGET:
		return nil, true, ErrSyntax
	case C.TOO_DEEP:
		return nil, true, ErrTooDeep
	}
	return p.nodes[:count], bool(hasError), nil
}
