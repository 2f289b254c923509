# Stands in for a compiler. It adds the sanitizers after the project's own flags, so that a Makefile which
# ignores CFLAGS still gets them, and notes each call. $tools, plain() and compile() are defined above.
runtime=$tools/program.o undefined= quiet= has_input= stops_early=
for argument; do
	case $argument in
	-c | -S | -E | -M | -MM | -fsyntax-only | -r | -nostartfiles) stops_early=1 ;;
	-shared) runtime=$tools/library.o undefined=-Wl,-z,undefs ;; # clang leaves the sanitizers to the program
	-*) ;;
	*)
		has_input=1
		# Switches draw warnings, which the project may treat as errors.
		case $FLAWGRAFT_QUIET in *"/${argument##*/}/"*) quiet=-w ;; esac
		;;
	esac
done
[ "$has_input" ] || plain "$@"
if [ "$FLAWGRAFT_STEPS" ]; then
	printf '%s\0' "$(pwd -P)" "$0" "$@" >"$(mktemp "$FLAWGRAFT_STEPS/XXXXXXXX")"
fi
[ "$stops_early" ] && compile "$@" $quiet
compile "$@" $quiet "-Wl,$runtime" -ldl $undefined
