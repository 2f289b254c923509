// Package shard says which part of a run a process is to do, and checks that finished parts make up one whole run.
//
// The partition is static, and shards share no state but the receipts that they leave. So nothing evens out their load
// while they run, and a failed one is repeated by the scheduler or the user.
package shard

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is one of Count parts of a run. The zero value is a whole run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Implied is set if nobody asked for it: the command only ran in a Slurm array, perhaps for another purpose.
	Implied bool `json:"implied,omitempty"`
}

// MaxCount is above the size of any job array.
const MaxCount = 1 << 22

// IsPart reports whether the run is divided, be it into one part.
func (s Shard) IsPart() bool { return s.Count > 0 }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Is reports whether both are the same part.
func (s Shard) Is(other Shard) bool { return s.Index == other.Index && s.Count == other.Count }

// Takes deals out items by their place in a list. Each round starts one shard further on, so that a
// pattern in the list does not fall to one shard.
func (s Shard) Takes(place int) bool {
	return !s.IsPart() || (place+place/s.Count)%s.Count == s.Index
}

// The variables in which schedulers number a task.
const (
	slurmTask      = "SLURM_ARRAY_TASK_ID"
	KubernetesTask = "JOB_COMPLETION_INDEX"
)

// Resolve reads the value of --shard: I/N, auto, auto/N, off, or nothing.
func Resolve(flag string, getenv func(string) string) (Shard, error) {
	index, count, hasCount := strings.Cut(flag, "/")
	switch {
	case flag == "off", flag == "" && getenv(slurmTask) == "":
		return Shard{}, nil
	case flag == "":
		s, err := ofSlurmArray(getenv)
		s.Implied = true
		if err != nil || s.Count == 1 {
			return Shard{}, err
		}
		return s, nil
	case flag == "auto" && getenv(slurmTask) != "":
		return ofSlurmArray(getenv)
	case flag == "auto":
		return Shard{}, errors.New("--shard auto needs a Slurm array; Kubernetes does not tell the number of tasks, " +
			"so there pass --shard auto/N")
	case index == "auto":
		if index = cmp.Or(getenv(slurmTask), getenv(KubernetesTask)); index == "" {
			return Shard{}, fmt.Errorf("--shard %s needs a Slurm array or a Kubernetes indexed job, and neither %s "+
				"nor %s is set", flag, slurmTask, KubernetesTask)
		}
		// Every task of an array that starts at 1 fails, not only its last.
		last := cmp.Or(getenv("SLURM_ARRAY_TASK_MAX"), index)
		if _, err := parse(last, count); err != nil {
			return Shard{}, fmt.Errorf("--shard %s takes the task's number for I, and there is a task %s: %w", flag,
				last, err)
		}
	case !hasCount:
		return Shard{}, fmt.Errorf("--shard %q is not I/N, auto, auto/N or off", flag)
	}
	s, err := parse(index, count)
	if err != nil {
		return s, fmt.Errorf("--shard %s: %w", flag, err)
	}
	return s, nil
}

func parse(index, count string) (Shard, error) {
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	if s := (Shard{Index: i, Count: n}); indexErr == nil && countErr == nil && s.isValid() {
		return s, nil
	}
	return Shard{}, fmt.Errorf("in I/N, I must be from 0 to N-1, and N from 1 to %d", MaxCount)
}

func (s Shard) isValid() bool { return 0 <= s.Index && s.Index < s.Count && s.Count <= MaxCount }

// ofSlurmArray numbers the tasks of an array from 0. Slurm does not tell that an array repeats some tasks of
// an earlier one, so one that looks so is refused.
func ofSlurmArray(getenv func(string) string) (Shard, error) {
	unreadable := false
	number := func(name string, unset int) int {
		n, err := strconv.Atoi(cmp.Or(getenv("SLURM_ARRAY_TASK_"+name), strconv.Itoa(unset)))
		unreadable = unreadable || err != nil
		return n
	}
	task, first, step := number("ID", 0), number("MIN", 0), max(number("STEP", 1), 1)
	count := number("COUNT", (number("MAX", first-step)-first)/step+1)
	last := number("MAX", first+(count-1)*step)
	s := Shard{Index: (task - first) / step, Count: count}
	isRegular := last-first == (count-1)*step && task == first+s.Index*step
	if unreadable || !s.isValid() || !isRegular || first > 1 && first != step {
		return Shard{}, fmt.Errorf("task %s does not belong to an evenly spaced Slurm array from 0 or 1, so its "+
			"shard is unknown; "+
			"pass --shard auto/N to repeat some of N shards, or --shard off to do the whole run", getenv(slurmTask))
	}
	return s, nil
}
