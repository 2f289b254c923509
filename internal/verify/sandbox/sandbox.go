// Package sandbox runs untrusted commands under bubblewrap, within limits on time, memory and file size.
//
// A command sees the system's programs and libraries, the toolchain and what the user allows, all read-only. It has
// its own processes, network, /tmp and home folder, and none of the host's sockets, descriptors, keys or terminal.
// It shares the host's kernel.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Access is what commands may read besides the system's folders.
type Access struct {
	// Work is the caller's own folder, which must exist. The policy keeps a few files there.
	Work string
	// Allowed lists the files and folders that the user has opened.
	Allowed []string
	// Compilers are the user's, by name or path. Each comes with the folders of its installation.
	Compilers []string
	// Untrusted are programs that someone else named. Only the links that lead to them are shown.
	Untrusted []string
}

// Policy is how commands are confined. A nil Policy does not confine them.
type Policy struct {
	program string
	view    *view
	sockets socketList
	// hasNetwork is not set where the kernel gives a sandbox no network of its own. It then gets no socket at all.
	hasNetwork bool
}

// New finds out how this system can confine a command.
func New(ctx context.Context, access Access) (*Policy, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, refusal("bwrap is not installed")
	}
	p := &Policy{program: program}
	if p.view, err = newView(access); err != nil {
		return nil, err
	}
	box, err := NewBox(p, filepath.Join(access.Work, "trial"))
	if err != nil {
		return nil, err
	}
	defer box.Close()
	var words []string
	for _, p.hasNetwork = range []bool{true, false} {
		e, err := box.Run(ctx, Command{Dir: "/", Args: []string{":"}}, Housekeeping)
		if err != nil {
			return nil, err
		} else if e.Succeeded() {
			return p, nil
		}
		words = append(words, cmp.Or(e.Words(), "bwrap "+e.String()))
	}
	return nil, refusal(strings.Join(slices.Compact(words), "; "))
}

func refusal(cause string) error {
	remedy := "Install bubblewrap and allow it user namespaces"
	restricts, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	if strings.HasPrefix(string(restricts), "1") || strings.Contains(cause, "RTM_NEWADDR: Operation not permitted") ||
		strings.Contains(cause, "uid map: Permission denied") {
		remedy = "AppArmor keeps bubblewrap from user namespaces, as it does on Ubuntu 24.04. To allow them, run\n" +
			"  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | " +
			"sudo tee /etc/apparmor.d/bwrap\n  sudo apparmor_parser -r /etc/apparmor.d/bwrap\nand try again"
	}
	return fmt.Errorf("flawed code cannot be confined here (%s). %s; or, in a container or machine that you can "+
		"afford to lose, pass --no-sandbox", cause, remedy)
}

// Sees reports whether commands can read the host's file at an absolute path.
func (p *Policy) Sees(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && (p == nil || p.view.shows(resolved))
}

// Box is a place to run commands.
type Box struct {
	policy *Policy
	// writable lists the only folders that a command may change. temporary is one that holds its /tmp.
	writable  []string
	temporary string
	// stdout and stderr take the output of one run at a time.
	stdout, stderr *os.File
}

// NewBox keeps its own files in a folder, which it makes. The caller must Close it.
func NewBox(p *Policy, folder string, writable ...string) (b *Box, err error) {
	b = &Box{policy: p, writable: writable, temporary: filepath.Join(folder, "tmp")}
	if err = os.MkdirAll(b.temporary, 0o777); err == nil {
		b.stdout, err = os.Create(filepath.Join(folder, "stdout"))
	}
	if err == nil {
		b.stderr, err = os.Create(filepath.Join(folder, "stderr"))
	}
	return b, err
}

// Close releases the box's files.
func (b *Box) Close() {
	b.stdout.Close()
	b.stderr.Close()
}

// options are bubblewrap's for a command. The command's variables are among them, since one such as LD_PRELOAD must
// not act on bubblewrap itself.
func (b *Box) options(c Command) []string {
	p := b.policy
	// As process 1 the command takes all others with it, and bubblewrap can pass on its processor time.
	words := []string{
		"--die-with-parent", "--unshare-user-try", "--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-uts",
		"--hostname", "localhost", "--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc",
	}
	if p.hasNetwork {
		words = append(words, "--unshare-net")
	}
	mounts := append(slices.Clone(p.view.mounts), mount{"--bind", b.temporary, "/tmp"})
	for _, path := range p.sockets.within(p.view) {
		mounts = append(mounts, mount{"--ro-bind", os.DevNull, path})
	}
	for _, folder := range b.writable {
		mounts = append(mounts, mount{"--bind", folder, folder})
	}
	words = append(append(words, spell(mounts)...), "--remount-ro", "/", "--chdir", c.Dir)
	for _, variable := range c.Env {
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			words = append(words, "--setenv", name, value)
		}
	}
	return words
}
