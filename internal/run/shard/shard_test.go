package shard

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// environment reads "ID=3 COUNT=4" as Slurm's variables.
func environment(settings string) func(string) string {
	values := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		if name != KubernetesTask {
			name = "SLURM_ARRAY_TASK_" + name
		}
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func TestResolve(t *testing.T) {
	const whole, unknown = "0/0", "its shard is unknown"
	for _, c := range []struct{ flag, env, want string }{
		{"", "", whole},
		{"2/3", "ID=0 COUNT=9", "2/3"},
		{"off", "ID=0 COUNT=9", whole},
		{"", "ID=2 COUNT=4", "2/4"},
		{"", "ID=2 MAX=3", "2/4"},
		{"", "ID=4 COUNT=4 MIN=1 MAX=4 STEP=1", "3/4"},
		{"auto", "ID=8 COUNT=4 MIN=0 MAX=12 STEP=4", "2/4"},
		{"auto", "ID=10 COUNT=3 MIN=10 MAX=30 STEP=10", "0/3"},
		{"", "ID=0 COUNT=1 MIN=0 MAX=0 STEP=1", whole},
		{"", "ID=2", unknown},
		{"", "ID=x COUNT=4", unknown},
		{"", "ID=4 COUNT=4", unknown},
		{"", "ID=1 COUNT=3 MIN=0 MAX=5 STEP=1", unknown},
		{"", "ID=3 COUNT=1 MIN=3 MAX=3 STEP=1", unknown},
		{"auto", "ID=3 COUNT=2 MIN=3 MAX=7 STEP=4", unknown},
		{"auto/8", "ID=3 COUNT=2 MIN=3 MAX=7 STEP=4", "3/8"},
		{"auto/4", "ID=1 COUNT=4 MIN=1 MAX=4 STEP=1", "there is a task 4"},
		{"auto/4", "JOB_COMPLETION_INDEX=3", "3/4"},
		{"", "JOB_COMPLETION_INDEX=3", whole},
		{"auto", "JOB_COMPLETION_INDEX=3", "pass --shard auto/N"},
		{"auto/4", "", "neither"},
		{"4/4", "", "from 0 to N-1"},
		{"-1/4", "", "from 0 to N-1"},
		{"0/0", "", "from 0 to N-1"},
		{"3", "", "is not I/N"},
	} {
		s, err := Resolve(c.flag, environment(c.env))
		if err == nil && (s.String() != c.want || s.Implied != (c.flag == "" && s.IsPart())) {
			t.Errorf("%+v: got %#v", c, s)
		} else if err != nil && (c.want == whole || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestDealingIsFair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items, sizes := rapid.IntRange(0, 100).Draw(t, "items"), make([]int, rapid.IntRange(1, 12).Draw(t, "shards"))
		for place := range items {
			takers := 0
			for index := range sizes {
				if (Shard{Index: index, Count: len(sizes)}).Takes(place) {
					takers, sizes[index] = takers+1, sizes[index]+1
				}
			}
			if takers != 1 {
				t.Fatalf("%d shards take item %d", takers, place)
			}
		}
		if slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Fatalf("the sizes are %v", sizes)
		}
	})
}

func TestGatherNamesEveryFault(t *testing.T) {
	t.Chdir(t.TempDir())
	for folder, c := range map[string]struct {
		index int
		model string
	}{"a": {0, "odd"}, "b": {1, "usual"}, "c": {1, "usual"}, "d": {5, "usual"}} {
		if err := Store(folder,
			Shard{Index: c.index, Count: 7}.Receipt("generate", Facts{"model": c.model})); err != nil {
			t.Fatal(err)
		}
	}
	const want = `these are not the shards of one whole run:
  . holds no finished shard
  e: no such file or directory
  mismatched: shard 0/7 in a differs from shard 1/7 in b: model (odd, not usual)
  repeated: shard 1/7 is in b and in c
  missing: shards 0,2-4,6 of 7`
	if _, err := Gather([]string{"d", "a", "b", "c", ".", "e"}); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
