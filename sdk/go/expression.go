package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// Expression is an option that the host computes for each event, such as event.bytes / 1024. It is a
// Source: read it, or give it to SetFrom. Null and a failure read as Missing; in SetFrom a failure fails the
// event, and the Root may be set to a map. List abi.FeatureExpression in Info.Features.
type Expression struct{ handle uint32 }

// IsSet reports whether the option was given.
func (x Expression) IsSet() bool { return x.handle != 0 }

func (x Expression) appendTo(b *abi.Buffer) { b.Handle(x.handle) }
