# An implementation of deltas alone. Every scenario that needs another operation is N/A.
format: 1
name: literal-deltas
operations:
  create-delta: [node, ./literal-delta.mjs, "{source}", "{target}"]
