// The peer for generate's speed: one rule that removes early-exit guards.
@@
expression condition;
@@
- if (condition) return ...;
