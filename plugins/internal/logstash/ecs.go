package logstash

// ECS is the type of the option ecs_compatibility.
type ECS string

// IsOn reports whether fields take the names of the Elastic Common Schema. To filters, v1 and v8 are the same.
func (e ECS) IsOn() bool { return e == "v1" || e == "v8" }
