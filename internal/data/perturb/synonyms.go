package perturb

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// synonymLines has a line for each set of words that programmers use for one thing.
const synonymLines = `i j k idx
len length
size sz
n num count cnt
buf buffer buff
p ptr
s str string
c ch chr
ret rc rv retval result res
err error
tmp temp
val value
ctx context
cur curr current
prev previous last
next nxt
pos position
off offset ofs
src source
dst dest
in input
out output
msg message
hdr header
pkt packet
req request
resp response reply
conn connection
addr address
arg argument
args arguments
opt option
opts options
cfg conf config
param parameter
params parameters
info details
file fp
filename fname
path pathname
dir directory
fd descriptor
sock sk
start begin
end stop
max limit
min least
mask bitmask
entry ent item
elem element
list lst
table tbl tab
data payload
type kind
id ident
index ix
line ln
col column
w width
h height
bytes nbytes octets
block blk
img image
cmd command
attr attribute
desc description
state st
total sum
left remaining
found seen
done finished
new fresh
old orig
obj object
dev device
cb callback
fmt format
tok token
seg segment
sec section
rec record
ev event
chan channel
env environment
ext extension
ver version
sig signature
ref reference
pw passwd password
hash digest`

var synonyms = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(synonymLines) {
		words := strings.Fields(line)
		for i, word := range words {
			all[word] = slices.Delete(slices.Clone(words), i, i+1)
		}
	}
	return all
})

// wordsOf cuts a name before each capital and around each underscore or digit.
func wordsOf(name string) (words []string) {
	start := 0
	for at, c := range name {
		if at > 0 && (!unicode.IsLower(c) || !unicode.IsLetter(rune(name[at-1]))) {
			words, start = append(words, name[start:at]), at
		}
	}
	return append(words, name[start:])
}

// synonymOf returns a free name that differs in one word and means the same, or "". A letter is a word only alone.
func synonymOf(name string, isFree func(string) bool, random *rand.Rand) string {
	var candidates []string
	words := wordsOf(name)
	for i, word := range words {
		for _, other := range synonyms()[strings.ToLower(word)] {
			if len(words) > 1 && (len(word) == 1 || len(other) == 1) {
				continue
			}
			if unicode.IsUpper(rune(word[0])) {
				other = strings.ToUpper(other[:1]) + other[1:]
			}
			candidate := strings.Join(words[:i], "") + other + strings.Join(words[i+1:], "")
			if isFree(candidate) && !syntax.IsKeyword(candidate) {
				candidates = append(candidates, candidate)
			}
		}
	}
	if len(candidates) == 0 {
		return ""
	}
	return candidates[random.IntN(len(candidates))]
}
