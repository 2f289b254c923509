#!/bin/sh
# Stands in for a tool that makes a manual, and leaves its output empty.
while [ $# -gt 0 ]; do
	case $1 in
	-o | --output) [ -d "$2" ] || : >"$2" ;;
	--output=*) : >"${1#*=}" ;;
	esac
	shift
done
# gtkdocize would have brought this file, which a Makefile.am includes.
case $0 in *gtkdocize) [ -e gtk-doc.make ] || printf 'EXTRA_DIST =\nCLEANFILES =\n' >gtk-doc.make ;; esac
exit 0
