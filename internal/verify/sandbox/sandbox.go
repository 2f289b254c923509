// Package sandbox runs untrusted commands under bubblewrap, within limits on time, memory and file size.
//
// A command sees the system read-only, and has processes, a /tmp and, where the kernel allows, a network of its own.
// That guards against what flawed code does by accident. It can still read whatever the user can.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Policy is how commands are confined. A nil Policy does not confine them.
type Policy struct {
	// arguments start bubblewrap, and mount the system.
	arguments []string
	// visible lists what stays readable within the private folders.
	visible []string
	// SharesNetwork is set where the kernel gives a sandbox no network of its own.
	SharesNetwork bool
}

// private are the folders that a sandbox has empty and to itself. Services keep their sockets in /run.
var private = []string{"/tmp", "/var/tmp", "/run"}

var privatePath = regexp.MustCompile(`(?:^|[^\w./]|-[IL])((?:/var)?/tmp/[^/\s:;'"]+)`)

// New finds out how this system can confine a command. What mentions name under /tmp stays readable: they are
// the paths, commands and variables that the user gave.
func New(ctx context.Context, mentions []string) (*Policy, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, refusal("bwrap is not installed")
	}
	p := new(Policy)
	for _, text := range mentions {
		for _, match := range privatePath.FindAllStringSubmatch(text, -1) {
			p.visible = append(p.visible, match[1])
		}
		if filepath.IsAbs(text) && slices.ContainsFunc(private, func(folder string) bool {
			return strings.HasPrefix(text, folder+"/") && !strings.HasPrefix(text, "/run/")
		}) {
			p.visible = append(p.visible, text) // it may have spaces
		}
	}
	p.visible = slices.Compact(slices.Sorted(slices.Values(p.visible)))
	// As process 1 the command takes all others with it, and bubblewrap can pass on its processor time.
	confined := []string{
		program, "--die-with-parent", "--unshare-user-try", "--unshare-pid", "--as-pid-1", "--unshare-ipc",
		"--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
	}
	var words []byte
	for _, network := range [][]string{{"--unshare-net"}, nil} {
		p.arguments, p.SharesNetwork = slices.Concat(confined, network), network == nil
		trial := exec.CommandContext(ctx, program, slices.Concat(p.arguments[1:], []string{"/bin/sh", "-c", ":"})...)
		if words, err = trial.CombinedOutput(); err == nil {
			return p, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), refusal(cmp.Or(strings.TrimSpace(string(words)), err.Error())))
}

func refusal(cause string) error {
	return fmt.Errorf("flawed code cannot be confined here (%s). Install bubblewrap and allow it user namespaces; or, "+
		"in a container or machine that you can afford to lose, pass --no-sandbox", cause)
}

// Box is a place to run commands.
type Box struct {
	Policy *Policy
	// Writable lists the only folders that a command may change. Private is one that holds its /tmp.
	Writable []string
	Private  string
	// Stdout and Stderr take the output of one run at a time.
	Stdout, Stderr *os.File
}

// confine returns the words to put before a command that runs in dir.
func (b *Box) confine(dir string) []string {
	if b.Policy == nil {
		return nil
	}
	words := slices.Clone(b.Policy.arguments)
	for _, folder := range private {
		if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
			continue
		} else if folder == "/tmp" {
			words = append(words, "--bind", b.Private, folder)
		} else {
			words = append(words, "--tmpfs", folder)
		}
	}
	for _, path := range b.Policy.visible {
		words = append(words, "--ro-bind-try", path, path)
	}
	for _, folder := range b.Writable {
		words = append(words, "--bind", folder, folder)
	}
	return append(words, "--chdir", dir)
}

// Denial returns the system's words in a command's output for what a sandbox forbids, if there are any.
func Denial(output string) string {
	for _, words := range []string{"Read-only file system", "Network is unreachable", "failure in name resolution"} {
		if strings.Contains(output, words) {
			return words
		}
	}
	return ""
}
