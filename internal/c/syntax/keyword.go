package syntax

// keywordClass says what part a keyword can play.
type keywordClass uint8

const (
	notKeyword keywordClass = iota
	primitiveKeyword
	qualifierKeyword // qualifiers and storage classes
	tagKeyword
	groupKeyword // part of a type, followed by a parenthesised group
	statementKeyword
	sizeofKeyword
)

func classOf(word string) keywordClass {
	switch word {
	case "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool", "_Complex",
		"__signed__", "__int128":
		return primitiveKeyword
	case "const", "volatile", "restrict", "static", "extern", "register", "auto", "inline", "typedef", "_Noreturn",
		"_Thread_local", "__thread", "__const", "__const__", "__restrict", "__restrict__", "__volatile__", "__volatile",
		"__inline", "__inline__", "__extension__", "__label__":
		return qualifierKeyword
	case "struct", "union", "enum":
		return tagKeyword
	case "typeof", "__typeof", "__typeof__", "__attribute__", "__attribute", "__declspec", "_Alignas":
		return groupKeyword
	case "if", "else", "while", "do", "for", "switch", "case", "default", "return", "goto", "break", "continue",
		"asm", "__asm", "__asm__":
		return statementKeyword
	case "sizeof", "_Alignof", "__alignof__", "__alignof":
		return sizeofKeyword
	}
	return notKeyword
}

// IsKeyword reports whether a word is a keyword of C.
func IsKeyword(word string) bool { return classOf(word) != notKeyword }

// IsTypeKeyword reports whether the token is a keyword that belongs to a type.
func (t Token) IsTypeKeyword() bool {
	return t.Kind == TokenKeyword && classOf(t.Text) <= groupKeyword
}
