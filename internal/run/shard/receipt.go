package shard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Folder is where, within an output, the shards keep their own files.
const Folder = "shard"

const receiptFormat = 1

// Facts are what all shards of a run must agree on, by the words that a message calls them.
type Facts map[string]string

// Receipt says that a shard is finished. A command may embed it in a type that holds more.
type Receipt struct {
	Format  int    `json:"shard_format"`
	Command string `json:"command"`
	Shard
	Facts Facts `json:"run"`
	// In is the output that it was found in.
	In string `json:"-"`
}

// Receipt returns the shard's receipt for a command.
func (s Shard) Receipt(command string, facts Facts) Receipt {
	return Receipt{Format: receiptFormat, Command: command, Shard: s, Facts: facts}
}

// Name is the receipt's path within an output.
func (r Receipt) Name() string {
	return filepath.Join(Folder, fmt.Sprintf("%s-%d-of-%d.json", r.Command, r.Index, r.Count))
}

// Path is where the receipt was found.
func (r Receipt) Path() string { return filepath.Join(r.In, r.Name()) }

// Store writes a receipt, with all that its type adds, into an output.
func Store[R interface{ Name() string }](folder string, receipt R) error {
	data, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	return output.Replace(filepath.Join(folder, receipt.Name()), append(data, '\n'))
}

// Load reads the receipt at path.
func Load[R any](path string) (receipt R, err error) {
	data, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(data, &receipt) != nil {
		err = fmt.Errorf("%s is damaged; run that shard again", path)
	}
	return receipt, err
}

// ReceiptsIn returns the receipts in an output, which has none unless a shard has finished in it.
func ReceiptsIn(folder string) (receipts []Receipt, err error) {
	names, _ := fs.Glob(os.DirFS(folder), Folder+"/*-[0-9]*-of-[0-9]*.json")
	for _, name := range names {
		r, err := Load[Receipt](filepath.Join(folder, name))
		r.In = folder
		if err != nil {
			return nil, err
		} else if r.Format != receiptFormat || !r.isValid() || r.Name() != name {
			return nil, fmt.Errorf("%s is not a shard's receipt that this flawgraft knows", filepath.Join(folder, name))
		}
		receipts = append(receipts, r)
	}
	return receipts, nil
}

// Gather returns the shards in some outputs, in order. Its error names every missing, repeated or mismatched one.
func Gather(folders []string) ([]Receipt, error) {
	var receipts []Receipt
	var faults []string
	for _, folder := range folders {
		found, err := ReceiptsIn(folder)
		if _, statErr := os.Stat(folder); statErr != nil {
			err = fmt.Errorf("%s: %w", folder, errors.Unwrap(statErr))
		} else if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s holds no finished shard", folder)
		}
		receipts = append(receipts, found...)
		if err != nil {
			faults = append(faults, err.Error())
		}
	}
	slices.SortStableFunc(receipts, func(a, b Receipt) int { return a.Index - b.Index })
	if faults = append(faults, faultsOf(receipts)...); len(faults) > 0 {
		return nil, errors.New("these are not the shards of one whole run:\n  " + strings.Join(faults, "\n  "))
	}
	return receipts, nil
}

func faultsOf(receipts []Receipt) (faults []string) {
	if len(receipts) == 0 {
		return nil
	}
	usual, found := commonest(receipts), map[int]Receipt{}
	for _, r := range receipts {
		if differences := r.differences(usual); len(differences) > 0 {
			faults = append(faults, fmt.Sprintf("mismatched: shard %s in %s differs from shard %s in %s: %s", r.Shard,
				r.In, usual.Shard, usual.In, strings.Join(differences, "; ")))
		} else if earlier, ok := found[r.Index]; ok {
			faults = append(faults, fmt.Sprintf("repeated: shard %s is in %s and in %s", r.Shard, earlier.In, r.In))
		} else {
			found[r.Index] = r
		}
	}
	var missing []int
	for index := range usual.Count {
		if _, ok := found[index]; !ok {
			missing = append(missing, index)
		}
	}
	if len(missing) == 1 {
		faults = append(faults, fmt.Sprintf("missing: shard %d/%d", missing[0], usual.Count))
	} else if len(missing) > 1 {
		faults = append(faults, fmt.Sprintf("missing: shards %s of %d", ranges(missing), usual.Count))
	}
	return faults
}

// facts are all that a receipt says of its run.
func (r Receipt) facts() Facts {
	facts := Facts{"command": r.Command, "number of shards": strconv.Itoa(r.Count)}
	maps.Copy(facts, r.Facts)
	return facts
}

// commonest picks the run that most shards belong to, so that the odd one is blamed.
func commonest(receipts []Receipt) Receipt {
	counts := map[string]int{}
	for _, r := range receipts {
		counts[fmt.Sprint(r.facts())]++
	}
	return slices.MaxFunc(receipts, func(a, b Receipt) int {
		return counts[fmt.Sprint(a.facts())] - counts[fmt.Sprint(b.facts())]
	})
}

func (r Receipt) differences(usual Receipt) (differences []string) {
	own, theirs, all := r.facts(), usual.facts(), r.facts()
	maps.Copy(all, theirs)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if own[name] != theirs[name] && (r.Command == usual.Command || name == "command") {
			differences = append(differences,
				fmt.Sprintf("%s (%s, not %s)", name, cmp.Or(own[name], "none"), cmp.Or(theirs[name], "none")))
		}
	}
	return differences
}

// ranges writes rising numbers as sbatch --array takes them.
func ranges(numbers []int) string {
	var parts []string
	for first, i := 0, 0; i < len(numbers); i++ {
		if i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			continue
		}
		part := strconv.Itoa(numbers[first])
		if i > first {
			part += "-" + strconv.Itoa(numbers[i])
		}
		parts, first = append(parts, part), i+1
	}
	return strings.Join(parts, ",")
}

// AreWhole reports whether the receipts are those of one whole run.
func AreWhole(receipts []Receipt) bool { return len(faultsOf(receipts)) == 0 }
