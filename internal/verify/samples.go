package verify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// sampleFile is the samples of a folder, line by line. What verify has no verdict on is written back as it was.
type sampleFile struct {
	folder string
	// read is the text as it was read.
	read []byte
	file *dataset.SampleFile
	// records are those of the lines, or the reason why a line has none.
	records []lineRecord
	lines   [][]byte
	// refused are the lines of the variants that do not compile.
	refused [][]byte
	// sites are the samples that were found in the project, and lineOf has the index of each one's line.
	sites  []srctree.Site
	lineOf map[*schema.Sample]int
}

func (f *sampleFile) path() string { return filepath.Join(f.folder, schema.SamplesFile) }

type lineRecord struct {
	*dataset.Record
	err error
}

func readLines(folder string) (f *sampleFile, err error) {
	f = &sampleFile{folder: folder, lineOf: map[*schema.Sample]int{}}
	if f.file, err = dataset.OpenSamples(folder); err != nil {
		return nil, fmt.Errorf("%s is not a folder that generate wrote: %w", folder, err)
	}
	defer f.file.Close()
	for line, err := range f.file.Lines() {
		if err != nil && !dataset.IsRecordError(err) {
			return nil, err
		}
		f.lines = append(f.lines, line.Text)
		if line.Record != nil || err != nil {
			f.records = append(f.records, lineRecord{cmp.Or(line.Record, new(dataset.Record)), err})
		}
	}
	f.read = slices.Concat(f.lines...)
	return f, nil
}

func readSamples(folder string, project *srctree.Snapshot, loader *dataset.Loader) (*sampleFile, error) {
	f, err := readLines(folder)
	if err != nil || f.isEmptyShard() {
		return f, err
	}
	locator := srctree.NewLocator(project)
	var firstFault error
	for _, line := range f.records {
		record, err := line.Record, line.err
		var site srctree.Site
		if err == nil {
			site, err = locator.Locate(record)
		}
		if err != nil {
			loader.Skip(record, err)
			firstFault = cmp.Or(firstFault, err)
			continue
		}
		f.sites, f.lineOf[site.Sample] = append(f.sites, site), record.At.Line-1
	}
	if len(f.sites) == 0 && firstFault != nil {
		return nil, fmt.Errorf("no sample of %s belongs to the project at %s: %w", folder, project.Root, firstFault)
	} else if len(f.sites) == 0 {
		return nil, fmt.Errorf("%s: holds no samples", f.path())
	}
	return f, nil
}

// label gives the sample on a line its verdict, in memory.
func (f *sampleFile) label(line int, sample *schema.Sample, trial schema.Trial) (err error) {
	label(sample, trial)
	f.lines[line], err = relabel(f.lines[line], sample)
	if trial.Outcome == schema.OutcomeDoesNotCompile {
		f.refused, f.lines[line] = append(f.refused, f.lines[line]), nil
	}
	return err
}

// commit writes the samples, and moves those that do not compile to their own file.
// That one is written first, so a kill between the two loses nothing.
func (f *sampleFile) commit() error {
	rejectedPath := filepath.Join(f.folder, schema.RejectedFile)
	rejected, err := os.ReadFile(rejectedPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	known := map[string]bool{}
	for line := range bytes.Lines(rejected) {
		known[string(line)] = true
	}
	for _, line := range f.refused {
		if !known[string(line)] {
			known[string(line)], rejected = true, append(rejected, line...)
		}
	}
	if !f.file.IsCurrent() {
		return fmt.Errorf("%s changed while verify ran; the verdicts are kept, so run it again", f.path())
	}
	if len(rejected) > 0 {
		if err := output.Replace(rejectedPath, rejected); err != nil {
			return err
		}
	}
	return output.Replace(f.path(), slices.Concat(f.lines...))
}
