package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/eval/review"
)

func init() { commands = append(commands, newReviewCommand) }

// reviewFlags say what raters are asked, in the page or in bulk.
type reviewFlags struct {
	seed           uint64
	sample         int
	blind, realism bool
	realPairs      string
	projects       []string
	// resumes is set for the page, which goes on with a blind study unasked.
	resumes bool
}

func (f *reviewFlags) registerDraw(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.sample, "sample", 0,
		"size `N` of the random sample (default: the size last labelled, else 100; for realism, 20 of each kind)")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "seed of the random sample (default: the seed last labelled, else 1)")
}

func (f *reviewFlags) register(cmd *cobra.Command) {
	f.registerDraw(cmd)
	cmd.Flags().BoolVar(&f.blind, "blind", false,
		"give raters nothing but the code, in one layout (default: in a comparison, and if the page has a "+
			"blind study to finish)")
	cmd.Flags().StringVar(&f.realPairs, "real", "",
		"rate realism blind, beside real flaws from this `DATASET` of pairs")
	cmd.Flags().BoolVar(&f.realism, "realism", false, "go on with the study of realism that --real began")
}

// ifGiven is a flag's value, or nil if the user left it out.
func ifGiven[T any](cmd *cobra.Command, name string, value T) *T {
	if !cmd.Flags().Changed(name) {
		return nil
	}
	return &value
}

func (f *reviewFlags) open(cmd *cobra.Command, folder string) (*review.Review, error) {
	o := review.Options{
		Seed: ifGiven(cmd, "seed", f.seed), Size: ifGiven(cmd, "sample", f.sample),
		Blind:    ifGiven(cmd, "blind", f.blind),
		Realism:  f.realism || f.realPairs != "",
		Projects: f.projects, AsGiven: !f.resumes,
	}
	if o.Size != nil && f.sample < 1 {
		return nil, usageError{errors.New("--sample must be at least 1")}
	}
	r, err := review.Open(folder, o)
	if err != nil || !o.Realism {
		return r, err
	}
	loader, release, err := (&datasetFlags{minEvidence: "flow"}).loader(cmd)
	if err != nil {
		return nil, err
	}
	defer release()
	return r, r.PrepareRealism(cmd.Context(), loader, f.realPairs, o)
}

// reviewPort is tried first, so that a page that was left open finds the next run.
const reviewPort = "8473"

func newReviewCommand() *cobra.Command {
	f := reviewFlags{resumes: true}
	var address string
	cmd := &cobra.Command{
		Use:   "review DIR [--addr HOST:PORT]",
		Short: "Browse and label samples in a local web page, and rate their realism blind",
		Long: `Serve a page on which to browse the samples in DIR and label a random sample of them. Each label goes
to DIR/labels.jsonl at once. Other commands then leave out what is labelled not vulnerable.

With --real, raters instead get generated and real flaws shuffled together, and rate how realistic each
is. The subcommands print the figures, compare editors, and serve raters without a browser.`,
		Example: `  flawgraft review samples
  flawgraft review samples --blind --sample 200 --seed 7
  flawgraft review samples --real pairs/test.jsonl
  flawgraft review figures samples --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, _, err := net.SplitHostPort(address); err != nil {
				return usageError{fmt.Errorf("--addr needs HOST:PORT: %w", err)}
			}
			r, err := f.open(cmd, args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			return serveReview(cmd, r, address)
		},
	}
	f.register(cmd)
	cmd.Flags().StringArrayVar(&f.projects, "project", nil,
		projectsHelp+". It shows the other functions on a trace (default: generate's inputs)")
	cmd.Flags().StringVar(&address, "addr", "127.0.0.1:"+reviewPort,
		"`HOST:PORT` to listen on; port 0 is any that is free")
	cmd.AddCommand(newFiguresCommand(), newCompareCommand(), newItemsCommand(), newSubmitCommand())
	return cmd
}

func serveReview(cmd *cobra.Command, r *review.Review, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil && !cmd.Flags().Changed("addr") {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := r.Begin(); err != nil {
		return err
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		printWarnings(cmd,
			[]string{"there are no passwords: whoever can reach this address can read the code and label under " +
				"any name"})
	}
	fmt.Fprintf(cmd.OutOrStdout(), "http://%s/\n", listener.Addr())
	fmt.Fprintln(cmd.ErrOrStderr(), "Open that address in a browser. Ctrl-C ends the review; every label is already "+
		"saved, and \"flawgraft review figures\" on this folder shows the result.")
	if r.Resumed {
		study := "blind review"
		if r.IsOfRealism() {
			study = "study of realism"
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Going on with the %s, which is not finished. --blind=false shows the "+
			"samples instead, and answers given after seeing them are reported as not blind.\n", study)
	}
	printCaveat(cmd, r)
	go func() { printWarnings(cmd, r.Warnings()) }()
	server := &http.Server{Handler: r.Handler(address), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(cmd.Context(), func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	if err := r.Unrecorded(); err != nil {
		printWarnings(cmd, []string{err.Error()})
	}
	if r.HasNewLabels() {
		updateReport(cmd, r)
	}
	return nil
}

func printCaveat(cmd *cobra.Command, r *review.Review) {
	if caveat := r.Caveat(); caveat != "" {
		printWarnings(cmd, []string{caveat})
	}
}

func updateReport(cmd *cobra.Command, r *review.Review) {
	if err := r.UpdateReport(); err != nil {
		printWarnings(cmd, []string{"the folder's report was not brought up to date: " + err.Error()})
	}
}
