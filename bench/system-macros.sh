#!/bin/sh
# Writes internal/c/platform/macros.txt: the macros that GCC and glibc's usual headers define on x86-64, each with its
# value if that is a number. Run it on Debian.
set -eu
{
	echo '#define _GNU_SOURCE'
	for header in assert complex ctype dirent dlfcn endian errno fcntl fenv float fnmatch glob inttypes langinfo limits \
		locale math netdb paths poll pthread sched setjmp signal stdarg stdbool stddef stdint stdio stdlib string \
		sysexits syslog termios time unistd wchar arpa/inet net/ethernet net/if net/if_arp netinet/icmp6 netinet/in \
		netinet/ip netinet/tcp netinet/udp sys/epoll sys/eventfd sys/file sys/inotify sys/ioctl sys/mman sys/param \
		sys/prctl sys/random sys/resource sys/select sys/socket sys/stat sys/statvfs sys/syscall sys/time sys/types \
		sys/uio sys/un sys/wait linux/netlink; do
		echo "#include <$header.h>"
	done
} | gcc -O2 -dM -E - | awk '
	{ name = $2; sub(/\(.*/, "", name) }
	# A project may well have its own of these, and it asks for the features itself.
	name ~ /^(MIN|MAX|CTRL|I|BSD|FSCALE|FSHIFT|bool|true|false|complex|_.*_SOURCE.*|_[A-Z0-9_]*_H_*)$/ { next }
	name ~ /^(_NL_|__LC_|__NR_|__FLT[0-9]|__DEC[0-9]|M_.*f[0-9]+x?$|_CS_|__[a-z0-9_]*[a-z0-9]$)/ &&
		name !~ /^__(linux|unix|x86_64|amd64|k8|GNUC_PREREQ)/ { next }
	{ print name (NF == 3 && $2 == name && $3 ~ /^(0x[0-9a-fA-F]+|[0-9]+)[uUlL]*$/ ? " " $3 : "") }' |
	LC_ALL=C sort >"$(dirname "$0")/../internal/c/platform/macros.txt"
