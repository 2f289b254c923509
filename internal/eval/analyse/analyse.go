// Package analyse runs a static analyser over the trees of a benchmark, and writes logs that say which files it got
// through. It runs the tool on one translation unit at a time, and only on those with a flaw's edit or its fault. So it
// does not suit a tool that reads a whole program at once.
package analyse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Options say what to run.
type Options struct {
	// Folder is the benchmark's.
	Folder string
	// Command is the tool, with any flags of the user's.
	Command []string
	// Timeout bounds the tool's time on one unit.
	Timeout time.Duration
	Jobs    int
	// Step is called after each unit.
	Step func()
}

// Summary counts what the tool has done. A file counts once for each tree.
type Summary struct {
	Tool     string `json:"tool"`
	Version  string `json:"version"`
	Trees    int    `json:"trees"`
	Analysed int    `json:"analysed"`
	Findings int    `json:"findings"`
	// Failed has each file that the tool did not get through, with the reason.
	Failed []string `json:"failed"`
}

// job is one unit in one tree.
type job struct {
	tree string
	unit int
}

// outcome has its files named from the root of the tree.
type outcome struct {
	found   []findings.Finding
	failure error
}

type runner struct {
	Options
	tool *tool
	key  *benchmark.Key
	out  *output.Folder
	// flawed has the text of the files that each tree changes.
	flawed map[string]map[string][]byte
	// idle has a scratch folder for each worker.
	idle    chan string
	summary Summary
}

// Run fills a folder with a SARIF log for each project of each tree. The caller commits it. The benchmark is only read.
func Run(ctx context.Context, out *output.Folder, o Options) (_ *Summary, err error) {
	r := &runner{Options: o, out: out, flawed: map[string]map[string][]byte{}}
	if r.key, err = benchmark.ReadKey(o.Folder); err != nil {
		return nil, err
	}
	if r.tool, err = newTool(ctx, o.Command); err != nil {
		return nil, err
	}
	for _, tree := range r.key.Trees {
		if r.flawed[tree], err = r.key.ReadFlawed(o.Folder, tree); err != nil {
			return nil, err
		}
	}
	scratch, err := os.MkdirTemp("", "flawgraft-analyse-")
	if err != nil {
		return nil, err
	}
	defer srctree.Remove(scratch) //nolint:errcheck // the logs are whole without that
	if scratch, err = srctree.Resolve(scratch); err != nil {
		return nil, err
	}
	r.Jobs = cmp.Or(o.Jobs, runtime.GOMAXPROCS(0))
	r.idle = make(chan string, r.Jobs)
	for i := range r.Jobs {
		r.idle <- filepath.Join(scratch, fmt.Sprint(i))
	}
	r.summary = Summary{Tool: r.tool.name, Version: r.tool.version, Trees: len(r.key.Trees) + 1, Failed: []string{}}
	names := r.key.Projects
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		if err := r.analyse(ctx, name); err != nil {
			return nil, err
		}
	}
	if r.summary.Analysed == 0 {
		return nil, fmt.Errorf("%s got through no file: %s", r.tool.name, cmp.Or(r.summary.Failed...))
	}
	return &r.summary, nil
}

// plan has the jobs that show the tool each file, by tree and file.
type plan map[string]map[string][]job

func (r *runner) plan(ctx context.Context, p *project) plan {
	// A changed header may act on any unit.
	changesAll := map[string]bool{}
	for _, item := range r.key.Items {
		changesAll[item.Tree] = changesAll[item.Tree] || item.Project == p.name && p.own[item.File] == nil
	}
	all := plan{}
	add := func(tree, file string) {
		if all[tree] == nil {
			all[tree] = map[string][]job{}
		}
		// Any other unit is as in the original.
		in := benchmark.OriginalTree
		if changesAll[tree] || r.flawed[tree][file] != nil {
			in = tree
		}
		all[tree][file] = nil
		for _, number := range p.unitsOf(ctx, file, r.Jobs) {
			all[tree][file] = append(all[tree][file], job{in, number})
		}
	}
	for _, item := range r.key.Items {
		if item.Project != p.name {
			continue
		}
		for _, tree := range []string{benchmark.OriginalTree, item.Tree} {
			add(tree, item.File)
			for _, fault := range item.Faults {
				if p.own[fault.File] != nil {
					add(tree, fault.File)
				}
			}
		}
	}
	return all
}

func (r *runner) analyse(ctx context.Context, name string) error {
	p, err := openProject(r.Folder, name)
	if err != nil {
		return err
	}
	plan, outcomes := r.plan(ctx, p), map[job]outcome{}
	for _, files := range plan {
		for _, j := range slices.Concat(slices.Collect(maps.Values(files))...) {
			outcomes[j] = outcome{}
		}
	}
	jobs := slices.Collect(maps.Keys(outcomes))
	for done := range parallel.Map(slices.Values(jobs), r.Jobs, func(j job) outcome { return r.do(ctx, p, j) }) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		outcomes[jobs[0]], jobs = done, jobs[1:]
		r.Step()
	}
	for _, tree := range slices.Sorted(maps.Keys(plan)) {
		var runs []findings.Run
		for _, file := range slices.Sorted(maps.Keys(plan[tree])) {
			runs = append(runs, r.runOn(tree, file, plan[tree][file], outcomes))
		}
		log := path.Join(tree, name) + ".sarif"
		if err := cmp.Or(os.MkdirAll(r.out.Path(path.Dir(log)), 0o777),
			r.out.WriteFile(log, findings.SARIF(runs))); err != nil {
			return err
		}
	}
	return nil
}

// do runs the tool in a copy of the project that has the tree's flaws.
func (r *runner) do(ctx context.Context, p *project, j job) (o outcome) {
	scratch := <-r.idle
	defer func() { r.idle <- scratch }()
	root := filepath.Join(scratch, "project")
	o.failure = p.source.Mirror(root, nil)
	for file, text := range r.flawed[j.tree] {
		if o.failure == nil && (p.name == "" || strings.HasPrefix(file, p.name+"/")) {
			o.failure = os.WriteFile(filepath.Join(root, p.local(file)), text, 0o666)
		}
	}
	if o.failure != nil {
		return o
	}
	u := p.unitAt(root, j.unit)
	if o.found, o.failure = r.tool.examine(ctx, r.Timeout, u, filepath.Join(scratch, "log")); o.failure != nil {
		o.failure = errors.New(strings.ReplaceAll(o.failure.Error(), root+"/", ""))
	}
	for i := range o.found {
		f := &o.found[i]
		f.File, f.Message = p.nameOf(root, u, f.File), strings.ReplaceAll(f.Message, root+"/", "")
		for k := range f.Path {
			f.Path[k].File = p.nameOf(root, u, f.Path[k].File)
		}
		f.Path = slices.DeleteFunc(f.Path, func(step findings.Location) bool { return step.File == "" })
	}
	o.found = slices.DeleteFunc(o.found, func(f findings.Finding) bool { return f.File == "" || f.Withdrawn })
	return o
}

// runOn joins the units of a file. The run has failed if none of them got through.
func (r *runner) runOn(tree, file string, jobs []job, outcomes map[job]outcome) findings.Run {
	inTree := func(file string) string { return path.Join(benchmark.TreesFolder, tree, file) }
	run := findings.Run{Tool: r.tool.name, Version: r.tool.version, Targets: []string{inTree(file)}}
	for _, j := range jobs {
		for _, f := range outcomes[j].found {
			f.File, f.Path = inTree(f.File), slices.Clone(f.Path)
			for i := range f.Path {
				f.Path[i].File = inTree(f.Path[i].File)
			}
			run.Findings = append(run.Findings, f)
		}
	}
	r.summary.Findings += len(run.Findings)
	if slices.ContainsFunc(jobs, func(j job) bool { return outcomes[j].failure == nil }) {
		r.summary.Analysed++
		return run
	}
	run.Failures = []findings.Failure{{Message: outcomes[jobs[0]].failure.Error()}}
	r.summary.Failed = append(r.summary.Failed, path.Join(tree, file)+": "+run.Failures[0].Message)
	return run
}
