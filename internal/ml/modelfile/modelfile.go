// Package modelfile stores a trained model of any kind as one versioned file.
//
// A file is the line "flawgraft model 1" and a Zstandard frame, with its checksum, that holds two gob
// values: the [Info] that all kinds share, and the kind's own parameters.
package modelfile

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"

	"github.com/klauspost/compress/zstd"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

const (
	magic         = "flawgraft model "
	formatVersion = 1
	maxBytes      = 1 << 30
)

// The reasons for which a file is refused.
var (
	ErrForeign = errors.New("not a flawgraft model")
	ErrDamaged = errors.New("the model is truncated or damaged")
)

// Info is what every model says of itself.
type Info struct {
	Kind string
	// Pairs is the number of records that it was trained on.
	Pairs int
	// Seen holds the sorted hashes of its training functions.
	Seen []uint64

	version string
}

// Version names the model by its kind and a hash of its file.
func (i *Info) Version() string { return i.version }

// HashOf is the value that stands for a function in Seen. Layout, comments and names do not change it.
func HashOf(tokens []syntax.Token) uint64 { return clone.RenamedHash(tokens) }

// HasSeen reports whether a function was among the training data, on either side of a pair.
func (i *Info) HasSeen(tokens []syntax.Token) bool {
	_, found := slices.BinarySearch(i.Seen, HashOf(tokens))
	return found
}

// Write stores a model.
func Write[Parameters any](w io.Writer, info Info, parameters *Parameters) error {
	info.Seen = slices.Compact(slices.Sorted(slices.Values(info.Seen)))
	if _, err := fmt.Fprintf(w, "%s%d\n", magic, formatVersion); err != nil {
		return err
	}
	packer, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	encoder := gob.NewEncoder(packer)
	return errors.Join(encoder.Encode(info), encoder.Encode(parameters), packer.Close())
}

// File is an opened model whose parameters are yet to be read.
type File struct {
	Info    Info
	decoder *gob.Decoder
}

// Open checks a model's bytes and reads its Info.
func Open(data []byte) (*File, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok {
		return nil, ErrForeign
	}
	line, packed, _ := bytes.Cut(rest, []byte("\n"))
	if version, err := strconv.Atoi(string(line)); err != nil {
		return nil, ErrDamaged
	} else if version != formatVersion {
		return nil, fmt.Errorf("the model has format %d, and this flawgraft reads format %d; upgrade flawgraft",
			version, formatVersion)
	}
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBytes))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	plain, err := unpacker.DecodeAll(packed, make([]byte, 0, 2*len(packed)))
	if err != nil {
		return nil, ErrDamaged
	}
	f := &File{decoder: gob.NewDecoder(bytes.NewReader(plain))}
	if f.decoder.Decode(&f.Info) != nil {
		return nil, ErrDamaged
	}
	f.Info.version = fmt.Sprintf("%s-%08x", f.Info.Kind, crc32.ChecksumIEEE(data))
	return f, nil
}

// Parameters reads the part of a file that belongs to its kind.
func Parameters[T any](f *File) (*T, error) {
	parameters := new(T)
	if f.decoder.Decode(parameters) != nil {
		return nil, ErrDamaged
	}
	return parameters, nil
}
