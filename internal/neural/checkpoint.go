package neural

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/run/output"
)

// A checkpoint file is this line, a checksum, and a gob. Unlike a model it need not outlive a release. GoMLX's own
// checkpoints are a folder of files, which could not be replaced at once or be found damaged.
const checkpointMagic = "flawgraft checkpoint 3\n"

type checkpoint struct {
	Identity uint64
	Progress progress
	State    []Weight
	Best     []float32
}

// identity leaves out the limits on epochs and time, which a run may be resumed with more of.
func (s Schedule) identity() uint64 {
	return xxhash.Sum64String(fmt.Sprint(s.Identity, s.Batch, s.Rate, s.Decay, s.Seed))
}

func (t *trainer) save() error {
	t.saved = t.Elapsed
	if t.Checkpoint == "" {
		return nil
	}
	var body bytes.Buffer
	c := checkpoint{Identity: t.identity(), Progress: t.progress, State: t.adam.state(), Best: t.best}
	if err := gob.NewEncoder(&body).Encode(c); err != nil {
		return err
	}
	head := binary.LittleEndian.AppendUint64([]byte(checkpointMagic), xxhash.Sum64(body.Bytes()))
	return output.Replace(t.Checkpoint, append(head, body.Bytes()...))
}

// pause saves an interrupted run.
func (t *trainer) pause(ctx context.Context) error {
	if t.Checkpoint != "" && t.Updates > 0 {
		if err := t.save(); err != nil {
			return err
		}
		t.Log("the same command goes on from " + t.Checkpoint)
	}
	return ctx.Err()
}

func (t *trainer) resume() error {
	data, err := os.ReadFile(t.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var c checkpoint
	rest, ours := bytes.CutPrefix(data, []byte(checkpointMagic))
	if !ours || len(rest) < 8 || binary.LittleEndian.Uint64(rest) != xxhash.Sum64(rest[8:]) ||
		gob.NewDecoder(bytes.NewReader(rest[8:])).Decode(&c) != nil {
		return fmt.Errorf("%s: not a checkpoint of this release, or a damaged one; remove it to start again",
			t.Checkpoint)
	}
	if c.Identity != t.identity() || t.adam.restore(c.State) != nil {
		return fmt.Errorf("%s: the checkpoint is of a run with other data or settings; remove it to start again",
			t.Checkpoint)
	}
	t.progress, t.best, t.logged, t.saved = c.Progress, c.Best, c.Progress.Elapsed, c.Progress.Elapsed
	t.Log(fmt.Sprintf("resuming from %s, after batch %d of epoch %d", t.Checkpoint, t.Batches, t.Epoch+1))
	return nil
}
