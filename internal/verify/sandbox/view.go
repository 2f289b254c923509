package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders hold programs and libraries. Of /etc, they have only what those need in order to run.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/os-release",
	"/etc/localtime", "/etc/protocols", "/etc/services", "/etc/ssl/certs", "/etc/clang", "/etc/fonts", "/etc/xml",
}

// localSettings lie within the system's folders, and may hold a service's keys or sockets.
var localSettings = []string{"/usr/local/etc", "/usr/local/var"}

// buildTools are the rest of the toolchain, wherever PATH finds them.
var buildTools = []string{
	"cc", "gcc", "clang", "c++", "g++", "clang++", "ld", "as", "ar", "make", "cmake", "ctest", "meson", "ninja",
	"autoreconf", "automake", "libtoolize", "pkg-config", "bison", "flex",
}

// installed are the folders that a tool needs under its prefix. One such as ~/.local has more, which it does not.
var installed = []string{
	"bin", "lib", "lib64", "libexec", "include", "*-linux-*", "share/aclocal*", "share/auto*", "share/bison",
	"share/cmake*", "share/libtool", "share/pkgconfig",
}

// mount is one of bubblewrap's options, with the path at which it makes something. source is empty if it takes none.
type mount struct{ option, source, path string }

// spell puts each folder before what lies in it.
func spell(mounts []mount) (words []string) {
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.path) - len(b.path) })
	for _, m := range mounts {
		words = append(words, slices.DeleteFunc([]string{m.option, m.source, m.path}, func(word string) bool {
			return word == ""
		})...)
	}
	return words
}

// view is what a sandbox shows of the host's files.
type view struct {
	mounts []mount
	// added are the folders that are not the system's. No path in a view has a link.
	added []string
}

func newView(access Access) (*view, error) {
	v := new(view)
	for _, path := range systemFolders {
		v.show(path)
	}
	v.added = nil
	for _, folder := range append([]string{"/var/tmp", Home()}, localSettings...) {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() && folder != "/tmp" {
			v.mounts = append(v.mounts, mount{option: "--tmpfs", path: folder})
		}
	}
	for _, path := range access.Allowed {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("--allow: %w", err)
		}
		v.show(path)
	}
	for _, name := range slices.Concat(access.Compilers, buildTools) {
		if path, err := exec.LookPath(name); err == nil {
			v.showTool(path, slices.Contains(access.Compilers, name))
		}
	}
	for _, path := range access.Untrusted {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && v.shows(resolved) {
			v.follow(path)
		}
	}
	v.mounts = append(v.mounts, mount{"--ro-bind", access.Work, access.Work})
	return v, v.addAccounts(access.Work)
}

// Home is the home folder that commands are told of. In a sandbox it is empty but for what is allowed.
func Home() string {
	home, err := filepath.EvalSymlinks(os.Getenv("HOME"))
	if err != nil || !filepath.IsAbs(home) || slices.ContainsFunc(systemFolders, func(path string) bool {
		return isWithin(home, path)
	}) {
		return "/tmp"
	}
	return home
}

func isWithin(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// shows reports whether the innermost mount that holds a path is one of the host's folders.
func (v *view) shows(path string) bool {
	var innermost mount
	for _, m := range v.mounts {
		if isWithin(m.path, path) && len(m.path) >= len(innermost.path) {
			innermost = m
		}
	}
	return innermost.option == "--ro-bind" && innermost.source == innermost.path
}

// show adds what a path leads to, with the links on the way there.
func (v *view) show(path string) {
	resolved := v.follow(path)
	if resolved == "" || v.shows(resolved) {
		return
	}
	// What has been emptied or linked within it is the host's again.
	v.mounts = slices.DeleteFunc(v.mounts, func(m mount) bool { return isWithin(resolved, m.path) })
	v.mounts, v.added = append(v.mounts, mount{"--ro-bind", resolved, resolved}), append(v.added, resolved)
}

// follow adds the links on the way to a path, and returns where it leads. That is empty for nowhere.
func (v *view) follow(path string) string {
	absolute, _ := filepath.Abs(path)
	if _, err := os.Stat(absolute); err != nil { // so there is no loop either
		return ""
	}
	at := "/"
	for rest := strings.Split(absolute, "/"); len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		target, err := os.Readlink(next)
		if rest = rest[1:]; err != nil {
			at = next
			continue
		}
		if link := (mount{"--symlink", target, next}); !v.shows(next) && !slices.Contains(v.mounts, link) {
			v.mounts = append(v.mounts, link)
		}
		if rest = append(strings.Split(target, "/"), rest...); filepath.IsAbs(target) {
			at = "/"
		}
	}
	return at
}

// showTool adds a program's installation. One that has none, such as a version manager's shim, would only stand in the
// way of the system's, so it is added only if it is needed.
func (v *view) showTool(path string, isNeeded bool) {
	resolved, _ := filepath.EvalSymlinks(path)
	prefix := filepath.Dir(filepath.Dir(resolved))
	_, err := os.Stat(filepath.Join(prefix, "lib"))
	if err == nil && filepath.Base(filepath.Dir(resolved)) == "bin" && prefix != Home() && !v.shows(resolved) {
		for _, pattern := range installed {
			names, _ := fs.Glob(os.DirFS(prefix), pattern)
			for _, name := range names {
				v.show(filepath.Join(prefix, name))
			}
		}
	}
	if isNeeded || v.shows(resolved) {
		v.show(path)
	}
}

// addAccounts gives the sandbox a user and a host that tell nothing of the real ones.
func (v *view) addAccounts(folder string) (err error) {
	for _, file := range [][2]string{
		{"passwd", fmt.Sprintf("user:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), Home())},
		{"group", fmt.Sprintf("user:x:%d:\n", os.Getgid())},
		{"hosts", "127.0.0.1 localhost\n::1 localhost\n"},
	} {
		if source, path := filepath.Join(folder, file[0]), "/etc/"+file[0]; !v.shows(path) {
			v.mounts = append(v.mounts, mount{"--ro-bind", source, path})
			err = cmp.Or(err, os.WriteFile(source, []byte(file[1]), 0o666))
		}
	}
	return err
}
