#!/bin/sh
# Stands in for Valgrind, and runs the program as it is.
while case $1 in -*) true ;; *) false ;; esac; do shift; done
exec "$@"
