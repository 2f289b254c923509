// Package neural lets flawgraft.New load the models of the neural editors, at the cost of linking GoMLX.
// Import it for that effect:
//
//	import _ "github.com/flawgraft/flawgraft/neural"
package neural

import _ "github.com/flawgraft/flawgraft/internal/neural/editors" // registers the editors
