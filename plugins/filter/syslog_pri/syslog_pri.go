// Package syslogpri is the filter that takes a syslog priority apart.
package syslogpri

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/number"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Field      sdk.Field    `option:"syslog_pri_field_name" help:"The field that holds the priority; by default syslog_pri. In an event without it, 13 is used."`
	UseLabels  bool         `option:"use_labels" default:"true" help:"Whether to add names beside the codes."`
	Facilities []string     `option:"facility_labels" default:"[\"kernel\",\"user-level\",\"mail\",\"daemon\",\"security/authorization\",\"syslogd\",\"line printer\",\"network news\",\"uucp\",\"clock\",\"security/authorization\",\"ftp\",\"ntp\",\"log audit\",\"log alert\",\"clock\",\"local0\",\"local1\",\"local2\",\"local3\",\"local4\",\"local5\",\"local6\",\"local7\"]" help:"The names of the facilities, from 0."`
	Severities []string     `option:"severity_labels" default:"[\"emergency\",\"alert\",\"critical\",\"error\",\"warning\",\"notice\",\"informational\",\"debug\"]" help:"The names of the severities, from 0."`
	ECS        logstash.ECS `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, the fields are those of the Elastic Common Schema, under [log][syslog]."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "syslog_pri", Version: "1.0.0", Threadsafe: true,
		Summary:     "Takes a syslog priority apart, into facility and severity.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	field := func(classic, ecs string) sdk.Field {
		if o.ECS.IsOn() {
			return reference.CompileBeneath(sdk.Field{}, "[log][syslog]"+ecs)
		}
		return reference.CompileBeneath(sdk.Field{}, classic)
	}
	if !o.Field.IsSet() {
		o.Field = field("syslog_pri", "[priority]")
	}
	source := s.Read(o.Field)
	severityCode, facilityCode := field("syslog_severity_code", "[severity][code]"), field("syslog_facility_code", "[facility][code]")
	severityLabel, facilityLabel := field("syslog_severity", "[severity][name]"), field("syslog_facility", "[facility][name]")
	return sdk.EachEvent(func(e sdk.Event) {
		priority := priorityOf(e.Get(source))
		facility, severity := priority>>3, priority&7
		e.SetInt(severityCode, severity)
		e.SetInt(facilityCode, facility)
		switch {
		case !o.UseLabels:
		case facility < 0 || facility >= int64(len(o.Facilities)):
			e.Tag("_syslogpriparsefailure")
		default:
			e.SetString(facilityLabel, o.Facilities[facility])
			if severity < int64(len(o.Severities)) {
				e.SetString(severityLabel, o.Severities[severity])
			}
		}
	}), nil
}

func priorityOf(v sdk.Value) int64 {
	const userNotice = 13
	if v.Kind <= sdk.False {
		return userNotice
	}
	if v.Kind == sdk.Array {
		v, _, _ = abi.Next(v.Data)
	}
	return number.Leading(values.Text(v))
}
