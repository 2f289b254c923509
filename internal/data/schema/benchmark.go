package schema

// BenchmarkMarker names the file that marks a benchmark's folder, and each tree and folder of patches in it, as
// holding flawed code. Such code must never be taken for the safe side of a sample.
const BenchmarkMarker = ".flawgraft-benchmark"
