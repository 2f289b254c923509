// Package release names the release of flawgraft, for the files that the command and the Go API write.
package release

// Version is the release. The Makefile reads it from this line.
const Version = "0.2.0"

// Program is how a manifest names what wrote it.
const Program = "flawgraft " + Version
