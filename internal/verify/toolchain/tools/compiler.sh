# Stands in for a compiler. It adds the sanitizers after the project's own flags, so that a Makefile which
# ignores CFLAGS still gets them, and notes each call. $engine, $is_chosen, plain(), compile() and link() are defined above.
quiet= is_probe= has_input= has_source= last= stops_early= is_harness= undefined=
classify() {
	case $1 in
	-c | -S | -E | -M | -MM | -fsyntax-only | -r | -nostartfiles) stops_early=1 ;;
	-shared) undefined=-Wl,-z,undefs ;; # clang may leave the sanitizers to the program
	-*) ;;
	@*) for word in $(tr -d "\"'" <"${1#@}"); do classify "$word"; done ;;
	*)
		has_input=1
		case $1 in *.c | *.cc | *.cpp | *.cxx) has_source=1 ;; esac
		case $1 in conftest.c | conftest.cpp | conftest.o) is_probe=1 ;; esac
		# Switches draw warnings, which the project may treat as errors.
		case $FLAWGRAFT_QUIET in *"/${1##*/}/"*) quiet=-w ;; esac
		;;
	esac
}
# A response file may be gone after the build, so its words are noted.
note() {
	for word; do
		case $word in
		@*) xargs printf '%s\0' <"${word#@}" ;;
		*) printf '%s\0' "$word" ;;
		esac
	done
}
set -f
for argument; do classify "$argument"; done
# What a build system tries out goes quicker without the sanitizers, whose own functions would also mislead it.
case $PWD in */CMakeFiles/CMakeTmp | */CMakeFiles/CMakeScratch/* | */CMakeFiles/*/CompilerId* | */meson-private*) is_probe=1 ;; esac
[ "$has_input" ] && [ -z "$is_probe" ] || plain "$@"
if [ "$FLAWGRAFT_STEPS" ]; then
	cd -P . && note "$PWD" "$0" "$@" >"$(mktemp "$FLAWGRAFT_STEPS/XXXXXXXX")"
fi
# A harness gets the engine of this build in place of libFuzzer. The sanitizers cannot be linked statically.
for argument; do
	shift
	case $argument in
	-fsanitize=*fuzzer-no-link* | -static | -static-pie) ;;
	-fsanitize=*fuzzer*) is_harness=1 ;;
	*) set -- "$@" "$argument" ;;
	esac
done
# The system's libtool links with gcc, whatever has compiled. A program cannot have the sanitizers of both.
[ "$undefined" ] && [ -z "$has_source$is_chosen" ] && last=-fno-sanitize=all
[ "$stops_early" ] && compile "$@" $quiet
[ "$is_harness" ] && [ -z "$undefined" ] && link "$engine" "$@" $quiet
link "$@" $quiet $undefined
