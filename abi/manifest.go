package abi

// Manifest describes a module. It travels as JSON.
type Manifest struct {
	ABI int `json:"abi"`
	// Features names the services, and any later extensions, that the module
	// cannot work without. A host that lacks one refuses the module at start.
	Features []string `json:"features,omitempty"`
	Plugins  []Plugin `json:"plugins"`
}

// FeatureFilterRetry is the feature that a filter needs to answer OpRetryable, or to use the retry services.
const FeatureFilterRetry = "filter.retry"

// FeatureS3 is the feature that a plugin needs to have an option with GrantS3Bucket.
const FeatureS3 = "grant.s3"

// FeatureExpression is the feature that a plugin needs to have an option of TypeExpression.
const FeatureExpression = "option.expression"

// FeatureShare is the feature that a plugin needs to answer "share" when it is configured.
const FeatureShare = "share"

// PluginKind says where in a pipeline a plugin runs.
type PluginKind string

// The kinds of plugin.
const (
	Filter PluginKind = "filter"
	Output PluginKind = "output"
)

// Plugin describes one plugin of a module.
type Plugin struct {
	Name    string     `json:"name"`
	Version string     `json:"version,omitempty"`
	Kind    PluginKind `json:"kind"`
	// Threadsafe says that results do not depend on how events are spread over instances.
	Threadsafe bool   `json:"threadsafe"`
	Summary    string `json:"summary,omitempty"`
	// Shares lets it live in one instance with other plugins of its module even if it has grants.
	Shares bool `json:"shares,omitempty"`
	// Stdout says that an output writes events to standard output.
	Stdout  bool     `json:"stdout,omitempty"`
	Options []Option `json:"options,omitempty"`
	// Buffer, if set, gives an output a buffer by default. It holds settings of a buffer block, as a user would write them.
	Buffer map[string]any `json:"buffer,omitempty"`
	// Unsupported maps options that users may expect, but the plugin lacks, to advice.
	Unsupported map[string]string `json:"unsupported,omitempty"`
}

// Option describes one setting of a plugin.
type Option struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Default is a JSON value, written as a user would write the option.
	Default     any      `json:"default,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Description string   `json:"description,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Grant       Grant    `json:"grant,omitempty"`
}

// Type is an option's type: one of the constants, or a list or map of a type.
type Type string

// The simple types, with what the guest receives where that is not obvious.
const (
	TypeString   Type = "string"
	TypeInt      Type = "int"
	TypeNumber   Type = "number"
	TypeBool     Type = "bool"
	TypeDuration Type = "duration" // Number of nanoseconds
	TypeSize     Type = "size"     // Number of bytes
	TypeField    Type = "field"    // String, a valid field reference
	TypeTemplate Type = "template" // String, valid sprintf
	TypeSecret   Type = "secret"   // Handle
	TypeAny      Type = "any"
	// TypeExpression gives a Handle, which is a source. It needs FeatureExpression.
	TypeExpression Type = "expression"
)

// ListOf returns the type of a list of t.
func ListOf(t Type) Type { return "list(" + t + ")" }

// MapOf returns the type of a map from strings to t.
func MapOf(t Type) Type { return "map(" + t + ")" }

// List returns the element type, if t is a list.
func (t Type) List() (Type, bool) { return t.inside("list(") }

// Map returns the value type, if t is a map.
func (t Type) Map() (Type, bool) { return t.inside("map(") }

func (t Type) inside(prefix Type) (Type, bool) {
	if len(t) <= len(prefix) || t[:len(prefix)] != prefix || t[len(t)-1] != ')' {
		return "", false
	}
	return t[len(prefix) : len(t)-1], true
}

// Grant is the access that an option's value gives to the plugin.
type Grant string

// The grants.
const (
	GrantHTTP      Grant = "http"
	GrantTCP       Grant = "tcp"
	GrantKafka     Grant = "kafka"
	GrantDNS       Grant = "dns"
	GrantFileRead  Grant = "file_read"
	GrantFileWrite Grant = "file_write"
	// These three together grant storing objects in one bucket, at URLs that start with s3://BUCKET/.
	GrantS3Bucket   Grant = "s3_bucket"
	GrantS3Region   Grant = "s3_region"
	GrantS3Endpoint Grant = "s3_endpoint"
)

// IsReserved reports whether the host owns an option name, so that no manifest may use it.
func IsReserved(option string) bool {
	switch option {
	case "id", "when", "module", "sha256", "on_error", "limits", "auth", "tls", "retry", "codec",
		"add_field", "remove_field", "add_tag", "remove_tag":
		return true
	}
	return false
}
