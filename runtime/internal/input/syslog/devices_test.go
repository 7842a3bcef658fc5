package syslog

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// deviceMessages gives @timestamp, logsource, program, sequence and message, for a parser one hour east of UTC.
var deviceMessages = map[string]string{
	// IOS
	"<189>123: *Dec 29 03:00:00.123 UTC: %SYS-5-X: hi":                  "2030-12-29T03:00:00.123Z|||123|%SYS-5-X: hi",
	"<189>123: Dec 29 03:00:00: %SYS-5-X: hi":                           "2030-12-29T02:00:00.000Z|||123|%SYS-5-X: hi",
	"<189>123: r1: 000045: .Dec  9 2029 03:00:00.123 EST: %SYS-5-X: hi": "2029-12-09T08:00:00.123Z|r1||000045|%SYS-5-X: hi",
	"<189>123: 10.0.0.1: Dec 29 03:00:00 Berlin: %SYS-5-X: hi":          "2030-12-29T02:00:00.000Z|10.0.0.1||123|%SYS-5-X: hi",
	"<189>: *Dec 29 03:00:00.123: %SYS-5-X: hi":                         "2030-12-29T02:00:00.123Z||||%SYS-5-X: hi",
	"<189>*Dec 29 03:00:00.123: %SYS-5-X: hi":                           "2030-12-29T02:00:00.123Z||||%SYS-5-X: hi",
	"<189>Dec 29 03:00:00.123 UTC: %SYS-5-X: hi":                        "2030-12-29T03:00:00.123Z||||%SYS-5-X: hi",
	"<189>123: %SYS-5-X: hi":                                            "|||123|%SYS-5-X: hi",
	"<189>123: 00:00:46: %SYS-5-X: hi":                                  "|||123|%SYS-5-X: hi",
	"<189>123: r1: 1w2d: %SYS-5-X: hi":                                  "|r1||123|%SYS-5-X: hi",
	"<191>123: *Dec 29 03:00:00.123: ISAKMP: a debug line":              "2030-12-29T02:00:00.123Z|||123|ISAKMP: a debug line",
	"<134>25: h: Feb 13 2030 18:23:21.408 -0130: %APP-6-X: hi":          "2030-02-13T19:53:21.408Z|h||25|%APP-6-X: hi",
	// Through a relay
	"<189>Dec 29 04:00:01 r1 123: *Dec 29 03:00:00.123 UTC: %SYS-5-X: hi": "2030-12-29T03:00:00.123Z|r1||123|%SYS-5-X: hi",
	"<189>Dec 29 04:00:01 r1 123: 1w2d: %SYS-5-X: hi":                     "2030-12-29T03:00:01.000Z|r1||123|%SYS-5-X: hi",
	"<189>Dec 29 04:00:01 sw : 2030 Dec 29 03:00:00 UTC: %ETH-5-X: hi":    "2030-12-29T03:00:00.000Z|sw|||%ETH-5-X: hi",
	// IOS XR and NX-OS
	"<187>9: r2 LC/0/2/CPU0:Dec  7 20:16:14.834 : ifmgr[214]: %PKT-3-X : hi": "2030-12-07T19:16:14.834Z|r2|ifmgr|9|%PKT-3-X : hi",
	"<190>sw1: 2030 Jul 28 14:42:46.5 CEST: %AUTH-6-X: hi":                   "2030-07-28T12:42:46.500Z|sw1|||%AUTH-6-X: hi",
	// ASA
	"<166>Mar 04 2025 09:10:11 fw1 : %ASA-6-1: hi":     "2025-03-04T08:10:11.000Z|fw1|||%ASA-6-1: hi",
	"<166>Mar 04 2025 09:10:11 FW: %ASA-6-1: hi":       "2025-03-04T08:10:11.000Z|FW|||%ASA-6-1: hi",
	"<166>Mar 04 2025 09:10:11 UTC fw1 : %ASA-6-1: hi": "2025-03-04T09:10:11.000Z|fw1|||%ASA-6-1: hi",
	"<166>2025-03-04T09:10:11Z fw1  : %FTD-6-1: hi":    "2025-03-04T09:10:11.000Z|fw1|||%FTD-6-1: hi",
	"<166>2025-03-04T09:10:11Z: %ASA-6-1: hi":          "2025-03-04T09:10:11.000Z||||%ASA-6-1: hi",
	"<166>:Dec 04 09:10:11 UTC: %ASA-session-6-1: hi":  "2030-12-04T09:10:11.000Z||||%ASA-session-6-1: hi",
	"<166>fw1 : %ASA-6-1: hi":                          "|fw1|||%ASA-6-1: hi",
	"<166>Mar 04 2025 09:10:11 fw1 : hi":               "2025-03-04T08:10:11.000Z|fw1|||hi",
	// Meraki
	"<134>1 1741079411.25 ap1 flows src=a dst=b":   "2025-03-04T09:10:11.250Z|ap1|flows||src=a dst=b",
	"<134>1 1741079411.123456789 mx events a: b":   "2025-03-04T09:10:11.123456789Z|mx|events||a: b",
	"<134>1 1741079411 ap1 urls x":                 "2025-03-04T09:10:11.000Z|ap1|urls||x",
	"<134>1 0.0 ap1 events type=device_booted yes": "|ap1|events||type=device_booted yes",
	// These are plain RFC 3164.
	"<166>Mar 04 2025 09:10:11: %ASA-6-1: hi":       "2025-03-04T08:10:11.000Z||%ASA-6-1||hi",
	"<166>%ASA-6-1: hi":                             "||%ASA-6-1||hi",
	"<13>Dec 29 03:00:00 sw Ebra: %LINE-5-UP: hi":   "2030-12-29T02:00:00.000Z|sw|Ebra||%LINE-5-UP: hi",
	"<13>Dec 29 03:00:00 CRON: %d of 5":             "2030-12-29T02:00:00.000Z||CRON||%d of 5",
	"<13>app: Dec 29 03:00:00 UTC: a quoted time":   "||app||Dec 29 03:00:00 UTC: a quoted time",
	"<13>Dec 29 03:00:00 h 404: nothing: was found": "2030-12-29T02:00:00.000Z|h|404||nothing: was found",
}

func TestDeviceMessages(t *testing.T) {
	parser := NewParser(time.FixedZone("", 3600))
	for text, want := range deviceMessages {
		var e struct {
			Time                                  string `json:"@timestamp"`
			Logsource, Program, Sequence, Message string
			Tags                                  []string
		}
		if err := json.Unmarshal(parser.AppendJSON(nil, text, false, now), &e); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(append([]string{e.Time, e.Logsource, e.Program, e.Sequence, e.Message}, e.Tags...), "|"); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestTheConfiguredZoneDecidesAnAmbiguousAbbreviation(t *testing.T) {
	got := NewParser(time.FixedZone("CST", 8*3600)).AppendJSON(nil, "<189>1: Dec 29 09:00:00 CST: %SYS-5-X: hi", false, now)
	if !strings.Contains(string(got), `"@timestamp":"2030-12-29T01:00:00.000Z","timestamp":"Dec 29 09:00:00 CST"`) {
		t.Errorf("got %s", got)
	}
}
