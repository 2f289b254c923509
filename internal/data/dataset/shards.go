package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// generateCommand is how a shard's receipt names generate.
const generateCommand = "generate"

// checkWhole fails if some inputs are shards of a run of generate, and not all of its shards are among them.
func checkWhole(paths []string) error {
	var receipts []shard.Receipt
	for _, folder := range possibleShards(paths) {
		found, err := shard.ReceiptsIn(folder)
		if err != nil {
			return err
		}
		for _, receipt := range found {
			if receipt.Command == generateCommand {
				receipts = append(receipts, receipt)
			}
		}
	}
	if len(receipts) == 0 || shard.AreWhole(receipts) {
		return nil
	}
	return fmt.Errorf("%s holds only shard %s of a run of generate; merge the shards, or name them all",
		receipts[0].In, receipts[0].Shard)
}

// possibleShards returns the folders that are inputs, that hold one, or that lie just inside one.
func possibleShards(paths []string) (folders []string) {
	for _, path := range paths {
		if folder, ok := sampleFolderOf(path); ok {
			folders = append(folders, filepath.Clean(folder))
			continue
		}
		if IsStream(path) {
			continue
		}
		entries, _ := os.ReadDir(path) // a file has none
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, filepath.Join(path, entry.Name()))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}

var receiptName = lazyPattern(`/` + shard.Folder + `/` + generateCommand + `-(\d+)-of-(\d+)\.json$`)

// receiptsSeen finds the shards in an archive or deep in a folder, by the names of their receipts.
type receiptsSeen map[string]int

// note reports whether a file is a receipt.
func (seen receiptsSeen) note(path string) bool {
	match := receiptName().FindStringSubmatch(path)
	if match != nil {
		seen[match[2]]++
	}
	return match != nil
}

func (seen receiptsSeen) checkWhole() error {
	for count, found := range seen {
		if found%max(firstNumber(count), 1) != 0 {
			return fmt.Errorf("holds only %d of the %s shards of a run of generate; merge them all first", found,
				strings.TrimLeft(count, "0"))
		}
	}
	return nil
}
