// Package export selects and rewrites records, and writes them in the formats that the field's trainers read.
//
// A format writes its own columns first, and then whatever else the record or its input had. Rewriting keeps flawed
// lines, traces and edits true, but not a column that flawgraft does not know, such as a hash of the code.
package export

import (
	"context"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Format is one way to write a dataset.
type Format struct {
	Name, Summary string
	// KeepsLayout is set when the code must stay as it is in its file.
	KeepsLayout bool

	// IsExact is set if samples are by default written as they are stored, for verify, benchmark and editors to read.
	IsExact bool

	onlyPairs, onlyLabelled, keepsBytes, namesLanguage bool
	// onlyCode is set if it has no place for revisions, licences or the input's own columns.
	onlyCode bool
	// marksLines is set if a pair without flawed lines gets those of its fix, explains if samples get conversations,
	// and onlyExplained if all pairs do, and nothing else is written.
	marksLines, explains, onlyExplained bool
	// A format is a file or a folder.
	file   func(*output.File, *Options) (sink, error)
	folder func(*output.Folder, *Options) (sink, error)
}

// sink takes records one by one.
type sink interface {
	write(*job) error
	// finish may add warnings about the whole output.
	finish(context.Context, *Report) error
}

// Formats lists what can be written.
var Formats = []Format{
	{
		Name: "pairs", Summary: "our own JSON Lines: a pair or sample a line", file: newPairSink, onlyPairs: true,
		IsExact: true,
	},
	{
		Name: "codexglue", Summary: "JSON Lines with idx, func and target: a function a line",
		file: newFunctionSink(false),
	},
	{Name: "primevul", Summary: "the same as codexglue", file: newFunctionSink(false)},
	{
		Name: "primevul-paired", Summary: "the same in adjacent pairs, vulnerable first, with pair_id",
		file: newFunctionSink(true), onlyPairs: true,
	},
	{
		Name: "linevul", Summary: "CSV with processed_func, target and the flawed lines", file: newLineVulSink,
		onlyLabelled: true, marksLines: true,
	},
	{
		Name: "bigvul", Summary: "CSV with func_before, func_after and vul", file: newBigVulSink, onlyLabelled: true,
		namesLanguage: true,
	},
	{Name: "parquet", Summary: "a table with our own keys: a record a row", file: newParquetSink, IsExact: true},
	{
		Name: "huggingface", Summary: "a folder for datasets.load_dataset, with splits, a card and licences",
		folder: newHubSink, onlyLabelled: true, explains: true,
	},
	{
		Name: "chat", Summary: "JSON Lines for fine-tuning: a question, and an answer that explains the verdict",
		file: newChatSink, onlyLabelled: true, explains: true, onlyExplained: true, onlyCode: true,
	},
	{
		Name: "files", Summary: "a folder of NAME_1.c (vulnerable) and NAME_0.c, as ReVeal reads", folder: newFilesSink,
		onlyLabelled: true, keepsBytes: true, onlyCode: true,
	},
	{
		Name: "patches", Summary: "a folder of patches that put each flaw into the fixed code", folder: newPatchSink,
		onlyPairs: true, keepsBytes: true, KeepsLayout: true, IsExact: true,
	},
}

// OnlyPairs reports whether the format cannot hold a single function.
func (f Format) OnlyPairs() bool { return f.onlyPairs }

func (f Format) holdsDecoys() bool { return !f.onlyPairs && !f.onlyExplained }

// FormatNamed finds a format.
func FormatNamed(name string) (Format, bool) {
	at := slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name })
	return Formats[max(at, 0)], at >= 0
}

// Options say what to write, and where.
type Options struct {
	Format Format
	Path   string
	Output output.Options
	// Even gives the sides of each sample one layout and harmless edits, so that length does not tell them apart.
	Even bool
	// Tokenize gives all code one layout.
	Tokenize bool
	// MaxTokens drops what a model that reads only so many C tokens could not learn from. 0 is no limit.
	MaxTokens int
	// WithoutFixed writes only the vulnerable side of each pair, as a single function.
	WithoutFixed bool
	// Treatment changes the code, and PerCWE, unless it is 0, keeps at most so many vulnerable records of each first
	// CWE. Seed decides the chance in both, and in Even.
	Treatment perturb.Treatment
	PerCWE    int
	Seed      uint64
	// Latent, if set, keeps the confirmed samples that the project's own tests miss (true) or catch (false).
	Latent *bool
	// Projects are the sources that samples were made from, in which their revisions, licences and context are found.
	Projects []string
	// ContextBudget is the most bytes of their other code in a conversation's question.
	ContextBudget int
	// DropColumns leaves out the input's columns that flawgraft does not know.
	DropColumns bool

	// areGenerated is set if all inputs are folders that generate or check wrote.
	areGenerated bool
	locator      *locator
	// decoys has the code of each sample's decoy, by the folder that both are in and the sample's id.
	decoys map[string]map[string]string
}

// destination is a file or a folder.
type destination interface {
	Commit() error
	Abort()
}

func (o *Options) create() (target destination, out sink, err error) {
	if o.Format.folder != nil {
		var folder *output.Folder
		if folder, err = output.CreateFolder(o.Path, o.Output); err != nil {
			return nil, nil, err
		}
		target = folder
		out, err = o.Format.folder(folder, o)
	} else {
		var file *output.File
		if file, err = output.CreateFile(o.Path, o.Output); err != nil {
			return nil, nil, err
		}
		target = file
		out, err = o.Format.file(file, o)
	}
	if err != nil {
		target.Abort()
	}
	return target, out, err
}
