package project

// IsExposed reports whether code that the project does not show may use the types that the view's file defines.
func (v *View) IsExposed() bool {
	f := &v.files[v.File]
	return f.header > 0 && (f.isPublic || f.part.hidesCallers())
}
