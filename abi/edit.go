package abi

// Op is the operation of one edit. An edit is a word made by Edit, then its
// operands as values.
type Op uint8

// What a filter may answer.
const (
	OpSet       Op = iota + 1 // field, value
	OpAdd                     // field, value: set, or append to what is there
	OpRemove                  // field
	OpRename                  // field, field
	OpTag                     // string
	OpUntag                   // string
	OpDrop                    // none
	OpClone                   // none: emit a copy of the event
	OpEmit                    // none: emit a new event after this one
	OpMatched                 // none
	OpUnmatched               // none
	OpFail                    // reason
	OpHolding                 // Int: how many events' worth of state the plugin holds
	OpDecorate                // none: apply add_field and the like now, and leave the event unmatched
	OpMerge                   // field, value: set each member of an object beneath the field
)

// FeatureMerge is what a module that answers OpMerge lists in its manifest's features.
const FeatureMerge = "op.merge"

// What an output may answer. A filter may answer OpRetryable too.
const (
	OpDelivered Op = iota + 32 // none
	OpRetryable                // reason
	OpRejected                 // reason: the destination refuses the event itself
	OpStalled                  // reason: nothing wrong with the event, but quick retries will not help
	OpParked                   // reason: set the event aside, to be offered again later
)

// FeatureParked is what a module that reports OpParked lists in its manifest's features.
const FeatureParked = "op.parked"

// AllEvents in place of an index applies an edit to every event passed to the call.
const AllEvents = 1<<24 - 1

// Edit returns the word that starts an edit of one event.
func Edit(op Op, event uint32) uint32 { return event<<8 | uint32(op) }

// SplitEdit is the inverse of Edit.
func SplitEdit(word uint32) (op Op, event uint32) { return Op(word), word >> 8 }
