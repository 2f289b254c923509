package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

func newItemsCommand() *cobra.Command {
	var f reviewFlags
	var rater, part string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "items DIR --rater NAME",
		Short: "Print the items that a rater has still to label, with instructions, for a rater without a browser",
		Example: `  flawgraft review items samples --rater judge --blind > items.txt
  flawgraft review items success --rater judge --part 0/4 --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var share, shares uint64
			if _, err := fmt.Sscanf(part+"\n", "%d/%d\n", &share, &shares); err != nil || share >= shares {
				return usageError{fmt.Errorf("--part %q is not I/N, with I from 0 and below N", part)}
			}
			r, err := f.open(cmd, args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			printWarnings(cmd, r.Warnings())
			items, err := r.Unanswered(rater)
			if err != nil {
				return err
			}
			if err := r.Begin(); err != nil {
				return err
			}
			printCaveat(cmd, r)
			out, printed := bufio.NewWriter(cmd.OutOrStdout()), 0
			if !asJSON {
				fmt.Fprint(out, r.Instructions())
			}
			for _, item := range items {
				if uint64(item)%shares != share {
					continue
				}
				h, err := r.Handout(rater, item)
				if err != nil {
					return err
				}
				printed++
				if asJSON {
					_ = schema.NewEncoder(out).Encode(h) // Flush reports a failed write
				} else {
					fmt.Fprint(out, codeview.Visible("\n"+
						strings.TrimSpace(fmt.Sprintf("=== item %s\n%s", h.Item, h.Claim))+"\n"+h.Diff))
				}
			}
			if err := r.Unrecorded(); err != nil {
				printWarnings(cmd, []string{err.Error()})
			}
			fmt.Fprintln(cmd.ErrOrStderr(), printed, "items")
			return out.Flush()
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&rater, "rater", "", "the rater's `NAME`")
	cmd.Flags().StringVar(&part, "part", "0/1",
		"print only share `I/N` of the items, with I from 0; an item is always in the same share")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines, without the instructions")
	_ = cmd.MarkFlagRequired("rater")
	return cmd
}

func newSubmitCommand() *cobra.Command {
	var f reviewFlags
	var rater label.Rater
	var person, asJSON bool
	cmd := &cobra.Command{
		Use:   "submit DIR ANSWERS --rater NAME (--model | --person)",
		Short: "Record a file of answers to what items printed",
		Long: `Record a file of answers to what "review items" printed, and with the same options. Each line is such as

  {"item": "0f3a5c7e9b1d2468", "verdict": "vulnerable", "domain": "generic", "note": "len is unchecked"}

or has "realism", from 1 to 4, in a study of realism. A line that is refused is named, and the others are recorded.`,
		Example: `  flawgraft review submit samples answers.jsonl --rater judge --model --blind`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if rater.Model == person {
				return usageError{errors.New("say who the rater is: either --model or --person")}
			}
			r, err := f.open(cmd, args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			receipt, err := r.Submit(rater, args[1])
			for _, refusal := range receipt.Refused {
				fmt.Fprintln(cmd.ErrOrStderr(), "refused", printable(refusal))
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), receipt)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%d answers recorded and %d refused; %s has %d items left\n",
				receipt.Recorded, len(receipt.Refused), rater, receipt.Left)
			return nil
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&rater.Name, "rater", "", "the rater's `NAME`")
	cmd.Flags().BoolVar(&rater.Model, "model", false, "the rater is a model, and is reported as one")
	cmd.Flags().BoolVar(&person, "person", false, "the rater is a person")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the counts as JSON")
	_ = cmd.MarkFlagRequired("rater")
	return cmd
}
