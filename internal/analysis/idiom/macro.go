package idiom

import (
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// writingMacros look like functions and assign to an argument.
var writingMacros = word.NewVocabulary(`get_user __get_user unsafe_get_user do_div sector_div swap va_start va_copy
	spin_lock_irqsave raw_spin_lock_irqsave read_lock_irqsave write_lock_irqsave local_irq_save local_save_flags
	rdmsr rdmsrl rdtsc wait_event_timeout readl_poll_timeout readx_poll_timeout read_poll_timeout`)

// MayAssign reports whether the name looks like that of a macro which assigns to its arguments.
func (c *Callee) MayAssign() bool {
	return syntax.IsUpper(c.Name) && c.Library == nil && !c.Traits.Has(Pure|Logs|Asserts) || writingMacros[c.Name]
}
