package buildsys

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		files                 map[string]string
		system, inBuild, test string
	}{
		{
			map[string]string{"CMakeLists.txt": "option(X_BUILD_TESTS a) option(NO_DOCS b) option(VALGRIND_TESTS c)"},
			"CMake", "=OFF -DNO_DOCS=ON -DX_BUILD_TESTS=ON &&", "ctest --test-dir flawgraft-build",
		},
		{
			map[string]string{"CMakeLists.txt": "project(x)", "configure.ac": "AS_HELP_STRING([--enable-tests])"},
			"autotools", "--enable-tests &&", "make -k -j$JOBS check",
		},
		{
			map[string]string{
				"CMakeLists.txt": "add_custom_target(check-format) add_test(t)", "test/t.c": "#include <check.h>",
			},
			"CMake", "cmake", "CK_FORK=no ctest",
		},
		{
			map[string]string{"meson.build": "x", "meson_options.txt": "option('tests',\n type : 'feature')"},
			"Meson", "-Dtests=enabled", "meson test",
		},
		{map[string]string{"configure": "x", "Makefile.in": "all test: x"}, "Make", "./configure &&", "make -k test"},
		{
			map[string]string{"configure.sh": "x", "Makefile.in": "regress: x", "cmake/CMakeLists.txt": "add_test(t)"},
			"Make", "sh ./configure.sh &&", "make -k regress",
		},
		{map[string]string{"Makefile.unix": "test: x"}, "Make", "-f Makefile.unix", "make -k -f Makefile.unix test"},
		{
			map[string]string{"Makefile": "check := 1\ncheck-style:", "tests/Makefile": "all:"},
			"Make", "make -k", "make -k -C tests",
		},
		{
			map[string]string{"docs/Makefile": "check:", "my lib/Makefile": "test:"},
			"Make", "cd 'my lib' && make", "cd 'my lib' && make -k test",
		},
	} {
		files := fstest.MapFS{}
		for name, text := range c.files {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		plans := Detect(files)
		if len(plans) == 0 || plans[0].System != c.system || !strings.Contains(plans[0].Build, c.inBuild) ||
			!strings.HasPrefix(plans[0].Test, c.test) {
			t.Errorf("%q gives %q", c.files, plans)
		}
	}
}

func TestMissing(t *testing.T) {
	output := "checking for foo... not found\n-- Could NOT find CMocka\n/bin/sh: 1: bison: not found\nError 127"
	want := []string{"-- Could NOT find CMocka", "/bin/sh: 1: bison: not found"}
	if got := Missing(output); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
