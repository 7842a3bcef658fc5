//go:build !linux

package sandbox

// image shares nothing here: each instance has its own copy of the module's data.
type image struct{}

func (*image) share(*region) error { return nil }

func (*image) close() {}

func dropZeroPages(*region) {}
