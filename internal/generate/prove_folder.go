package generate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/run/release"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
)

// WriteProven is WriteFolder for the samples that a run proves, with o's budget for each input. Until the folder
// appears, the verdicts lie in one beside it, from which an interrupted run is taken up.
func (j *Job) WriteProven(ctx context.Context, path string, force bool, o verify.Options) (*Manifest, error) {
	j.Settings.Prove = o.Budget.String()
	if err := cmp.Or(j.Settings.CheckProvable(), j.checkShard(path)); err != nil {
		return nil, err
	}
	m := &Manifest{
		Format: FolderFormat, Program: release.Program, Model: j.Options.Editor.Info().Version(), Options: j.Settings,
		Summary: NewSummary(),
	}
	if j.Shard.IsPart() {
		m.Shard = j.Shard.String()
	}
	var kept []string
	goesOn := false
	if !force {
		kept, goesOn = m.continues(path)
	}
	inputs := slices.Concat(j.Settings.Inputs, dataset.WithTables(j.Settings.Exclude))
	folder, err := output.CreateFolder(path, output.Options{Force: force || goesOn, Inputs: inputs})
	if err != nil {
		return nil, err
	}
	defer folder.Abort()
	plan, digest, err := j.plan(ctx)
	if err != nil {
		return nil, err
	}
	state, err := openProvingState(path, goesOn, m)
	if err != nil {
		return nil, err
	}
	ids, err := j.proveAll(ctx, plan, o, state, folder, m.Summary)
	if ctx.Err() == nil && m.Samples == 0 && state.isNew { // there is nothing to take up
		defer os.RemoveAll(state.folder)
	}
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(kept, func(id string) bool { return !ids[id] }):
		return nil, fmt.Errorf("%s has proofs of other sources or commands; pass --force to replace it", path)
	case j.Shard.IsPart():
		err = j.storeReceipt(folder, m.Model, digest)
	default:
		err = cmp.Or(m.allFailed(), m.CheckReplaces(path))
	}
	if err := cmp.Or(err, state.copyTo(ctx, folder)); err != nil {
		return nil, err
	}
	if err := Complete(folder, m); err != nil {
		return nil, err
	}
	if err := folder.Commit(); err != nil {
		return nil, err
	}
	return m, os.RemoveAll(state.folder)
}

// proveAll returns the ids of the samples that it wrote.
func (j *Job) proveAll(ctx context.Context, plan *Plan, o verify.Options, state *provingState, folder *output.Folder,
	summary *Summary) (map[string]bool, error) {
	sinks, err := SinksIn(folder, false)
	if err != nil {
		return nil, err
	}
	outcomes, err := folder.Create(verify.OutcomesFile)
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	for i, input := range j.Settings.Inputs {
		isOthers := func(s source) bool { return s.input != i }
		part := &Plan{sources: slices.DeleteFunc(slices.Clone(plan.sources), isOthers)}
		if len(part.sources) == 0 { // it is another shard's
			continue
		}
		o.Project = input
		p, err := j.proveProject(ctx, part, o, state)
		if err != nil {
			return nil, err
		}
		if p.fault != nil && len(j.Settings.Inputs) == 1 && len(p.Batch.Samples) == 0 && !j.Shard.IsPart() {
			return nil, p.fault
		} else if p.fault != nil {
			o.Progress.Warn(p.Project + ": " + p.fault.Error())
		}
		summary.Add(&p.Batch)
		summary.Projects = append(summary.Projects, p.Proving)
		for i := range p.Batch.Samples {
			ids[p.Batch.Samples[i].ID] = true
		}
		err = cmp.Or(sinks.Write(sinks.Render(&p.Batch)), encodeAll(outcomes, p.Outcomes), j.storeBuild(state, p))
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (j *Job) storeBuild(state *provingState, p *proved) error {
	name := compdb.File
	if len(j.Settings.Inputs) > 1 {
		name = compdb.FileOf(p.Project)
	}
	if p.Build == nil {
		return nil
	}
	return output.ReplaceJSON(filepath.Join(state.folder, name), p.Build)
}

// allFailed is an error if no project could be tried.
func (s *Summary) allFailed() error {
	if len(s.Projects) == 0 || s.Samples > 0 ||
		slices.ContainsFunc(s.Projects, func(p Proving) bool { return p.Failure == "" }) {
		return nil
	}
	return errors.New("no project could be built and tested")
}

// isOwnFile reports whether a search for proofs writes a file of that name.
func isOwnFile(name string) bool {
	return isCarried(name) || strings.HasPrefix(name, ".") || slices.Contains([]string{
		schema.SamplesFile, schema.SkippedFile, schema.ManifestFile, report.File, verify.OutcomesFile, shard.Folder,
	}, name)
}

// isCarried reports whether a file goes from one run to the next.
func isCarried(name string) bool {
	isBuild, _ := filepath.Match(compdb.FileOf("*"), name)
	return isBuild || name == compdb.File || name == verify.JournalFile || name == verify.SetAsideFolder
}

// continues reports whether a folder holds a run with the same options, and nothing that was added to it. That run is
// then given more time, and must keep the samples with the ids.
func (m *Manifest) continues(folder string) (ids []string, _ bool) {
	earlier, err := shard.Load[Manifest](filepath.Join(folder, schema.ManifestFile))
	names, _ := output.Names(folder)
	if err != nil || earlier.Options.Prove == "" || earlier.Shard != m.Shard ||
		earlier.Options.lasting() != m.Options.lasting() ||
		slices.ContainsFunc(names, func(name string) bool { return !isOwnFile(name) }) {
		return nil, false
	}
	for record, err := range dataset.Read(filepath.Join(folder, schema.SamplesFile)) {
		if err != nil {
			return nil, false
		}
		ids = append(ids, record.ID)
	}
	return ids, true
}

// lasting spells the settings, but for the time.
func (s Settings) lasting() string {
	s.Prove = ""
	text, _ := json.Marshal(s)
	return private.Hide(string(text))
}

// provingState is the folder in which a run keeps what it has so far.
type provingState struct {
	folder string
	// options tells apart the runs whose finished projects differ.
	options string
	// isNew is not set if an earlier run has made it, which may still be at work.
	isNew bool
}

func openProvingState(path string, goesOn bool, m *Manifest) (*provingState, error) {
	state := &provingState{
		folder:  resolved(path) + ".partial",
		options: fmt.Sprint(m.Options.lasting(), m.Options.Prove, m.Model, m.Shard),
	}
	if state.isNew = !output.IsOurs(state.folder); !state.isNew {
		return state, nil
	}
	folder, err := output.CreateFolder(state.folder, output.Options{})
	if err != nil {
		return nil, err
	}
	defer folder.Abort()
	if goesOn {
		err = carry(path, folder)
	}
	if err != nil {
		return nil, err
	}
	return state, folder.Commit()
}

func carry(from string, to *output.Folder) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !isCarried(name) || err != nil:
		case entry.IsDir():
			err = cmp.Or(os.Mkdir(to.Path(name), 0o700), os.CopyFS(to.Path(name), os.DirFS(filepath.Join(from, name))))
		default:
			var content []byte
			if content, err = fs.ReadFile(os.DirFS(from), name); err == nil {
				err = to.WriteFile(name, content)
			}
		}
	}
	return err
}

func (s *provingState) copyTo(ctx context.Context, folder *output.Folder) error {
	folder.Adopt(schema.RejectedFile)
	return cmp.Or(ctx.Err(), verify.SortJournal(s.folder), carry(s.folder, folder))
}

func (s *provingState) pathOf(plan *Plan, setting string) string {
	return filepath.Join(s.folder, fmt.Sprintf("%d-%s.json", plan.sources[0].input, setting))
}

type finishedProject struct {
	Options string
	Proved  *proved
}

// finished returns what an earlier run with the same options made of a project, or nil.
func (s *provingState) finished(plan *Plan, setting string) *proved {
	earlier, err := shard.Load[finishedProject](s.pathOf(plan, setting))
	if err != nil || earlier.Options != s.options {
		return nil
	}
	for i, cause := range earlier.Proved.Causes {
		earlier.Proved.Batch.Skipped[i].Cause = cause
	}
	return earlier.Proved
}

func (s *provingState) finish(plan *Plan, setting string, p *proved) error {
	for _, skip := range p.Batch.Skipped {
		p.Causes = append(p.Causes, skip.Cause)
	}
	return output.ReplaceJSON(s.pathOf(plan, setting), finishedProject{s.options, p})
}
