package syslogpri

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestPriorities(t *testing.T) {
	filtertest.Run(t, "syslog_pri", []filtertest.Case{
		{"the default", ``,
			`{}`,
			`{"syslog_facility_code":1,"syslog_severity_code":5,"syslog_facility":"user-level","syslog_severity":"notice"}`},
		{"the first of an array", `syslog_pri_field_name = "p"`,
			`{"p":[191,0]}`,
			`{"p":[191,0],"syslog_facility_code":23,"syslog_severity_code":7,"syslog_facility":"local7","syslog_severity":"debug"}`},
		{"no such facility", ``,
			`{"syslog_pri":"192"}`,
			`{"syslog_pri":"192","syslog_facility_code":24,"syslog_severity_code":0,"tags":["_syslogpriparsefailure"]}`},
		{"no labels", `use_labels = false`, `{"syslog_pri":192}`, `{"syslog_pri":192,"syslog_facility_code":24,"syslog_severity_code":0}`},
		{"other labels", `facility_labels = ["k"]; severity_labels = ["s"]`,
			`{"syslog_pri":0}
			{"syslog_pri":1}`,
			`{"syslog_pri":0,"syslog_facility_code":0,"syslog_severity_code":0,"syslog_facility":"k","syslog_severity":"s"}
			{"syslog_pri":1,"syslog_facility_code":0,"syslog_severity_code":1,"syslog_facility":"k"}`},
	})
}

func TestECS(t *testing.T) {
	filtertest.Start(t, "syslog_pri", `ecs_compatibility = "v8"`).Send(`{"log":{"syslog":{"priority":34}}}`).
		Want(`{"log":{"syslog":{"priority":34,"facility":{"code":4,"name":"security/authorization"},"severity":{"code":2,"name":"critical"}}}}`)
}
