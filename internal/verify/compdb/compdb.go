// Package compdb is a project's compilation database: each call of the compiler in its build, links included.
package compdb
