package project

import (
	"path"
	"strings"
)

// resolveIncludes finds the file that each #include means, and numbers the files that are included.
func (x *Index) resolveIncludes(units []*Unit) {
	byBase := map[string][]int32{}
	for i, u := range units {
		if u.role == header || u.role == source {
			byBase[path.Base(u.path)] = append(byBase[path.Base(u.path)], int32(i))
		}
	}
	type request struct {
		folder uint32
		name   string
	}
	resolved := map[request]int32{}
	number := func(file int32) {
		if f := &x.files[file]; f.header == 0 {
			x.headers++
			f.header = x.headers
		}
	}
	for i, u := range units {
		f := &x.files[i]
		if u.role == header {
			number(int32(i))
		}
		for _, name := range u.includes {
			target, known := resolved[request{f.folder, name}]
			if !known {
				target = x.findInclude(f, name, byBase[path.Base(name)])
				resolved[request{f.folder, name}] = target
			}
			if target >= 0 {
				number(target)
				f.includes = append(f.includes, target)
			}
		}
	}
}

// findInclude returns the file beside the including one, or else the nearest whose path ends in the name, or -1.
func (x *Index) findInclude(from *file, name string, sameBase []int32) int32 {
	if beside, found := x.fileAt[path.Join(path.Dir(from.path), name)]; found {
		return beside
	}
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	best, bestScore := int32(-1), 0
	for _, candidate := range sameBase {
		f := &x.files[candidate]
		rest, ends := strings.CutSuffix(f.path, name)
		if !ends || rest != "" && !strings.HasSuffix(rest, "/") || !from.sees(f) {
			continue
		}
		// A folder in common counts most, then being for the usual platform, then a short path.
		const perFolder, usual = 1 << 12, 1 << 10
		score := perFolder*(1+nearness(from.path, f.path)) - min(len(f.path), usual-1)
		if strings.Contains(f.path, "x86/") && strings.Count(rest, "/") <= 3 && !strings.HasPrefix(rest, "tools/") {
			score += usual
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// sees reports whether a file can use another's definitions. A product never sees those of its tests, mocks among them.
func (f *file) sees(other *file) bool {
	return (f.part == other.part || other.part.id == 0) && (f.isTest || !other.isTest)
}

// nearness counts the folders that two paths share.
func nearness(a, b string) (folders int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			folders++
		}
	}
	return folders
}
