package testcode_test

import (
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

func TestOf(t *testing.T) {
	for want, paths := range map[testcode.Kind]string{
		testcode.Test: `test_foo.c foo-test.c foo.test.c test12.c t/basic.c lib/t/a.c Tests/a.c src/unit-tests/a.c
			tools/selftests/net/a.c testsuite/a.c testing/a.c pngtest.c testlib.c FooTest.c tst-malloc.c t-sexp.c
			slub_kunit.c regress/a.c src\tests\a.c tests/fuzz/a.c`,
		testcode.Fuzz:      `fuzz/a.c read_fuzzer.c contrib/oss-fuzz/a.c fuzz-parse.c`,
		testcode.Example:   `examples/a.c doc/example.c demo/a.c samples/bpf/a.c gtk-demo/a.c example1.c`,
		testcode.Benchmark: `bench/a.c benchmarks/a.c find_bit_benchmark.c bench-memcpy.c`,
		testcode.Product: `a.c latest.c contest/a.c contests/a.c attest/a.c attestation.c shortest_path.c sample_rate.c
			sample.c resample/a.c sample_rate/a.c bit_test_ops.c t_string.c t.c fuzzy.c demodulator.c demux/a.c
			workbench/a.c regression.c testament.c hwtstamp.c utstate.c counterexample.c perf/a.c`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := testcode.Of(path); got != want {
				t.Errorf("%s is %q, want %q", path, got, want)
			}
		}
	}
}
