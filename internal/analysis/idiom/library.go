package idiom

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Signature says what a library function does with each argument, as one letter an argument:
//
//	w  a buffer that is written       W  a buffer that is written with no bound
//	r  a buffer that is read          s  a string that is read up to its terminator
//	o  a buffer that is sent outside  p  a file's path or a command
//	n  the size of w, r or o          a  the size of an allocation
//	f  a format                       d  any other pointer that is dereferenced
//	/  a divisor                      .  anything else
type Signature struct {
	// Base is the standard name: "memcpy" for OPENSSL_memcpy too.
	Base  string
	Roles string
}

// Arg returns the first argument of a call that has one of the roles, or nil.
func (s *Signature) Arg(call *syntax.Node, roles string) *syntax.Node {
	if s == nil {
		return nil
	}
	if at := strings.IndexAny(s.Roles, roles); at >= 0 && at+1 < len(call.Children) {
		return call.Children[at+1]
	}
	return nil
}

func signatures(table string) map[string]*Signature {
	byName := map[string]*Signature{}
	for entry := range strings.FieldsSeq(table) {
		name, roles, _ := strings.Cut(entry, ":")
		byName[name] = &Signature{Base: name, Roles: roles}
	}
	return byName
}

// wrapped are the functions that keep their meaning behind a project's prefix.
var wrapped = signatures(`
	memcpy:wrn memmove:wrn memset:w.n memcmp:rrn memchr:r.n bzero:wn
	strcpy:Ws strcat:Ws strncpy:wsn strncat:wsn strlcpy:wsn strlcat:wsn strscpy:wsn
	sprintf:Wf vsprintf:Wf snprintf:wnf vsnprintf:wnf scnprintf:wnf
	strlen:s strcmp:ss strncmp:dd strcasecmp:ss strncasecmp:dd strchr:s strrchr:s strstr:ss`)

var exact = signatures(`
	wcscpy:Ws wcsncpy:wsn wcslen:s wmemcpy:wrn bcopy:rwn stpcpy:Ws memcpy_fromio:wrn memcpy_toio:wrn
	strdup:s atoi:s atol:s strtol:s strtoul:s strtoull:s strtod:s sscanf:s puts:s fputs:sd strspn:ss strcspn:ss
	kstrtoul:s kstrtoint:s kstrtouint:s simple_strtoul:s
	printf:f fprintf:df syslog:.f dprintf:.f printk:f seq_printf:df warnx:f errx:.f
	read:.wn pread:.wn recv:.wn recvfrom:.wn fread:w.nd fgets:wnd readlink:pwn getcwd:wn gethostname:wn
	write:.on pwrite:.on send:.on sendto:.on fwrite:o.nd
	copy_from_user:w.n __copy_from_user:w.n copy_to_user:.on __copy_to_user:.on copyin:.wn copyout:o.n
	nla_put:..no skb_put_data:.on kmemdup:rn
	fclose:d fseek:d ftell:d fgetc:d getc:d fputc:.d fscanf:d feof:d ferror:d fileno:d readdir:d closedir:d
	fopen:p open:p openat:.p creat:p unlink:p remove:p rename:pp mkdir:p opendir:p chmod:p chown:p system:p popen:p
	execl:p execv:p execvp:p execve:p dlopen:p filp_open:p
	malloc:a calloc:aa realloc:.a reallocarray:.aa alloca:a kmalloc:a kzalloc:a vmalloc:a vzalloc:a kvmalloc:a
	kvzalloc:a krealloc:.a kcalloc:aa kvcalloc:aa kmalloc_array:aa kvmalloc_array:aa
	do_div:./ div_u64:./ div64_u64:./ div_s64:./ div64_s64:./ DIV_ROUND_UP:./ DIV_ROUND_CLOSEST:./ DIV_ROUND_UP_ULL:./`)

func signatureOf(name string) *Signature {
	if signature, ok := exact[name]; ok {
		return signature
	}
	last := ""
	for _, word := range word.Split(name) {
		last = word
	}
	if signature, ok := wrapped[last]; ok {
		return signature
	}
	if len(last) > 1 && (last[0] == 'x' || last[0] == 'z') {
		return wrapped[last[1:]]
	}
	return nil
}
