package toolchain

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Controls tell the runtime what to do in one run.
type Controls struct {
	// Variant, if set, is the number of the one to switch on.
	Variant *int
	// Fail, if set, is the call that fails.
	Fail *Call
	// Watchdog, if set, is the processor time after which the program reports an endless loop.
	Watchdog time.Duration
	// MostCPU, if set, is the processor time after which each program is killed by SIGPROF.
	MostCPU time.Duration
	// SkipsLeaks saves the time of looking for them.
	SkipsLeaks bool
	// Driver, if set, is the call that gets the content of the file DriverInput. Hooks is a file with a Hook on each
	// line, for the functions whose calls are to be recorded.
	Driver             *schema.Driver
	DriverInput, Hooks string
	// KeepsSince, if set, asks for the content of the files that a program is given, and that were made since then.
	KeepsSince time.Time
	// Sites asks for the calls that could fail and the files that are read.
	Sites bool
}

// Env spells the controls as variables. Each process leaves a record in the folder records, unless that is empty.
func (c Controls) Env(records string, variants int) []string {
	var variant, fail, drive, since string
	if d := c.Driver; d != nil {
		drive = fmt.Sprintf("%s %d %d %s", Hook(d), d.Nth, d.Callers, c.DriverInput)
	}
	if !c.KeepsSince.IsZero() {
		since = strconv.FormatInt(c.KeepsSince.UnixMilli(), 10)
	}
	if c.Variant != nil {
		variant = strconv.Itoa(*c.Variant)
	}
	if c.Fail != nil {
		fail = fmt.Sprintf("%s %d", c.Fail.Function, c.Fail.Nth)
	}
	return []string{
		"FLAWGRAFT_VARIANT=" + variant, "FLAWGRAFT_FAIL=" + fail, "FLAWGRAFT_WATCHDOG=" + milliseconds(c.Watchdog),
		"FLAWGRAFT_MOST_CPU=" + milliseconds(c.MostCPU), "FLAWGRAFT_SKIPS_LEAKS=" + switchedOn[c.SkipsLeaks],
		"FLAWGRAFT_SITES=" + switchedOn[c.Sites], "FLAWGRAFT_RECORDS=" + records,
		"FLAWGRAFT_COUNT=" + strconv.Itoa(variants), "FLAWGRAFT_DRIVE=" + drive, "FLAWGRAFT_HOOKS=" + c.Hooks,
		"FLAWGRAFT_SINCE=" + since,
	}
}

// Hook spells a driver's function and parameters for the runtime, which knows a shape by its first letter.
func Hook(d *schema.Driver) string {
	return fmt.Sprintf("%s %.1s %d %d %d", d.Function, d.Shape, d.Data, d.Extent, d.Parameters)
}

// Variables that add flags to a build of C: the types and names of parameters, and coverage for fuzzing.
const (
	WithTypes    = "FLAWGRAFT_FLAGS=-g"
	WithCoverage = "FLAWGRAFT_COVERAGE=1"
)

// The runtime takes an empty variable for one that is not set.
var switchedOn = map[bool]string{true: "1"}

func milliseconds(d time.Duration) string {
	if d <= 0 {
		return ""
	}
	return strconv.FormatInt(d.Milliseconds(), 10)
}

// OptionVariables are where the sanitizers read their options.
var OptionVariables = []string{"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS"}

// These enclose the user's or the test's own options. With exit code 0, a test's status says whether it passed apart
// from its leaks, and one report does not stop a whole suite.
const (
	defaultOptions = "allocator_may_return_null=1:detect_stack_use_after_return=1:max_uar_stack_size_log=16:" +
		"atexit_sleep_ms=0::"
	neededOptions = "::exitcode=0:abort_on_error=0:color=never:print_summary=0:print_stacktrace=1:" +
		"stack_trace_format='    #%n %p (%m+%o)'"
)

// Lookup returns the last value that an environment gives a variable.
func Lookup(env []string, name string) (value string) {
	for _, variable := range env {
		if text, ok := strings.CutPrefix(variable, name+"="); ok {
			value = text
		}
	}
	return value
}

// SanitizerEnv returns the options for a command with the environment env. Reports go to the folder logs.
func SanitizerEnv(env []string, logs string, findsLeaks bool) []string {
	settings := []string{"FLAWGRAFT_UBSAN_LOG=" + logs + "/gcc"}
	for _, name := range OptionVariables {
		own := OwnOptions(Lookup(env, name))
		options := defaultOptions + own + neededOptions +
			fmt.Sprintf(":symbolize=%t:log_path='%s/log'", strings.Contains(own, "suppressions"), logs)
		if !findsLeaks {
			options += ":detect_leaks=0"
		}
		settings = append(settings, name+"="+options)
	}
	return settings
}

// OwnOptions takes out of a recorded variable what SanitizerEnv put there.
func OwnOptions(options string) string {
	before, rest, found := strings.Cut(options, defaultOptions)
	if !found {
		return options
	}
	own, rest, _ := strings.Cut(rest, neededOptions)
	_, after, _ := strings.Cut(rest, "/log'")
	return before + own + after
}
