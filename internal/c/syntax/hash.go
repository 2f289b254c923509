package syntax

// HashText is the hash that a token with this text carries (32-bit FNV-1a).
func HashText(text string) uint32 {
	hash := uint32(2166136261)
	for i := range len(text) {
		hash = (hash ^ uint32(text[i])) * 16777619
	}
	return hash
}

// Mix folds one more value into a hash.
func Mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

// Fingerprint hashes tokens, so texts that differ only in layout and comments get the same value.
func Fingerprint(tokens []Token) uint64 {
	hash := uint64(len(tokens))
	for i := range tokens {
		hash = Mix(hash, uint64(tokens[i].Hash))
	}
	return hash
}
