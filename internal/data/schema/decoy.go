package schema

import (
	"os"
	"path/filepath"
)

// DecoysFile lies beside SamplesFile if generate was asked for decoys.
const DecoysFile = "decoys.jsonl"

// Decoy is a harmless variant of a function, with an edit like that of a sample. It is read back as a normal function.
type Decoy struct {
	Function
	Origin string `json:"origin"`
	// Sample is the id of the sample that it goes with. It is empty for the decoy of a function that has none.
	Sample   string   `json:"sample"`
	Edit     Edit     `json:"edit"`
	Harmless Harmless `json:"harmless"`
}

// Harmless is why a decoy's edit does no harm.
type Harmless struct {
	Rule string `json:"rule"`
	Why  string `json:"why"`
	// Reason is set if the edit takes out a redundant guard, and the analysis can name what that was for.
	Reason Reason `json:"reason,omitzero"`
}

// DecoyID is the id of a sample's decoy.
func DecoyID(sample string) string { return sample + "-decoy" }

// DecoysIn returns the decoys of a folder that generate wrote, if it has any.
func DecoysIn(folder string) (path string, found bool) {
	path = filepath.Join(folder, DecoysFile)
	info, err := os.Stat(path)
	return path, err == nil && info.Size() > 0
}
