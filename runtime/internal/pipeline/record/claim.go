package record

// Claim names something that only one input can hold at a time. When a reload
// replaces an input, the new one waits for any old one that has an equal claim.
type Claim struct {
	Kind ClaimKind
	Name string
}

// ClaimKind says what sort of thing is claimed.
type ClaimKind string

// The kinds of claim.
const (
	// TCPPort and UDPPort are named by their number.
	TCPPort ClaimKind = "tcp port"
	UDPPort ClaimKind = "udp port"
	// SavedState is named by its folder.
	SavedState ClaimKind = "saved state"
	// ConsumerGroup is a place in a Kafka group, named by the group's id.
	ConsumerGroup ClaimKind = "consumer group"
	// Stdin has no name.
	Stdin ClaimKind = "stdin"
	// BusAddress is named by the address that other pipelines send to.
	BusAddress ClaimKind = "pipeline address"
)

// Claimant is implemented by the inputs that have claims. Claims may be called before Open.
type Claimant interface {
	Claims() []Claim
}
