// Package lookup has what the filters that ask a server about each event have in common.
package lookup

import (
	"errors"
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Advice is for the options of Logstash's HTTP clients, which blocks of the host replace.
func Advice(own ...logstash.Advice) sdk.Map[string] {
	return logstash.FilterAdvice(slices.Concat(own, logstash.TLSAdvice(),
		logstash.SameAdvice("user password", "Set user and password in an auth block."),
		logstash.SameAdvice("proxy", "Set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in the environment."),
	)...)
}

// Failures tags the events whose lookup failed, and logs one line for each batch.
type Failures struct {
	Tags  []string
	count int
	first string
}

// Add notes a failure, and leaves the event unmatched.
func (f *Failures) Add(e sdk.Event, err error) {
	if f.count == 0 {
		f.first = err.Error()
	}
	f.count++
	for _, tag := range f.Tags {
		e.Tag(tag)
	}
	e.Unmatched()
}

// Report logs and counts the failures since the last call.
func (f *Failures) Report() {
	if f.count > 0 {
		sdk.Log(sdk.LevelWarn, "Lookups failed for "+strconv.Itoa(f.count)+" events, the first with: "+f.first)
		sdk.Count("failed_lookups", uint32(f.count))
	}
	f.count = 0
}

// Check returns why a request gave no usable answer, or nil.
func Check(response sdk.Response, err error) error {
	switch {
	case err != nil:
		return err
	case !response.OK():
		return errors.New(response.ReasonWithURL())
	case response.Truncated:
		return errors.New("the response is cut short")
	}
	return nil
}
