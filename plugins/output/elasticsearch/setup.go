package elasticsearch

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

const (
	defaultName       = "logstash"
	defaultPolicy     = "logstash-policy"
	defaultPattern    = "{now/d}-000001"
	defaultPolicyBody = `{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_size":"50gb","max_age":"30d"}}}}}}`
)

// setup gives the server a template, a lifecycle policy and a rollover alias. It comes before the
// first event, since an index keeps the mapping that it was created with. Every instance does it, so each step may find itself done.
type setup struct {
	*options
	addresser *addresser
	// template is the file's, or missing for the default one.
	template sdk.Value
	// ilm is "true", "false" or "auto".
	ilm string
}

// setupError is why a step failed, and what that means for the events.
type setupError struct {
	reason      string
	isTransient bool
}

func (e *setupError) Error() string { return e.reason }

// newSetup returns nil if there is nothing to set up.
func newSetup(o *options, a *addresser) (*setup, error) {
	s := &setup{options: o, addresser: a, ilm: o.ILMEnabled}
	if s.ilm == "" && o.ILMAlias+o.ILMPattern+o.ILMPolicy != "" {
		s.ilm = "auto"
	}
	switch {
	case s.ilm == "true" && a.stream != nil:
		return nil, errors.New("ilm_enabled cannot be true for a data stream, whose template names its policy")
	case strings.Contains(o.ILMAlias, "%{"):
		return nil, errors.New("ilm_rollover_alias cannot hold sprintf")
	case s.ilm == "" || s.ilm == "false" || a.stream != nil:
		s.ilm = "false"
	case o.Index.IsSet() && o.ILMAlias == "":
		if s.ilm == "true" || o.ILMPattern+o.ILMPolicy != "" {
			sdk.Log(sdk.LevelWarn, "index is set and ilm_rollover_alias is not, so the ilm options have no effect")
		}
		s.ilm = "false"
	}
	if o.Template != "" && s.managesTemplate(false) {
		var err error
		if s.template, err = readTemplate(o.Template); err != nil {
			return nil, errors.New("template: " + err.Error())
		}
	}
	if s.ilm == "false" && !s.managesTemplate(false) {
		if o.ManageTemplate == nil && (o.TemplateName != "" || o.TemplateOverwrite) {
			sdk.Log(sdk.LevelWarn, "no template is installed, so template_name and template_overwrite have no effect; set template, or manage_template = true")
		}
		return nil, nil
	}
	return s, nil
}

func (s *setup) managesTemplate(usesILM bool) bool {
	hasOne := s.Template != "" || usesILM || s.addresser.stream == nil && s.ManageTemplate != nil
	return hasOne && (s.ManageTemplate == nil || *s.ManageTemplate)
}

func (s *setup) alias() string  { return cmp.Or(s.ILMAlias, defaultName) }
func (s *setup) policy() string { return cmp.Or(s.ILMPolicy, defaultPolicy) }

// run reports whether the server is ready. If not, it has reported on the events.
func (s *setup) run(c *cluster, events sdk.Events) bool {
	failure := s.install(c)
	switch {
	case failure == nil:
		return true
	case failure.isTransient:
		events.Retry(failure.reason)
	default:
		events.Stall(failure.reason)
	}
	return false
}

func (s *setup) install(c *cluster) *setupError {
	usesILM, failure := s.usesILM(c)
	if failure == nil && usesILM {
		failure = s.installPolicy(c)
	}
	if failure == nil && s.managesTemplate(usesILM) {
		failure = s.installTemplate(c, usesILM)
	}
	if failure == nil && usesILM {
		failure = s.createAlias(c)
	}
	if failure == nil && usesILM {
		s.addresser.writeTo(s.alias())
	}
	return failure
}

// check turns anything but a 2xx answer into a failure of what was being done.
func check(doing string, response sdk.Response, err error) *setupError {
	if err != nil {
		return &setupError{doing + ": " + err.Error(), true}
	}
	if response.OK() {
		return nil
	}
	return &setupError{doing + ": " + response.ReasonWithURL(), response.Verdict() == sdk.Retryable}
}

func exists(c *cluster, method, path string) (bool, *setupError) {
	response, err := c.ask(method, path, nil)
	if response.Status == 404 {
		return false, nil
	}
	failure := check("looking for "+path, response, err)
	return failure == nil, failure
}

func (s *setup) usesILM(c *cluster) (bool, *setupError) {
	if s.ilm != "auto" {
		return s.ilm == "true", nil
	}
	response, err := c.ask("GET", "/", nil)
	failure := check("asking the server whether it has ILM", response, err)
	if failure != nil && failure.isTransient {
		return false, failure
	}
	about, _ := sdk.ParseDocument("json", response.Body) // a server that does not say has none
	hasILM := about.Get("version").Get("build_flavor").String() == "default"
	if !hasILM && s.ILMAlias+s.ILMPolicy != "" {
		sdk.Log(sdk.LevelWarn, "the server does not say that it has ILM, so the ilm options have no effect")
	}
	return hasILM, nil
}

func (s *setup) installPolicy(c *cluster) *setupError {
	path := "/_ilm/policy/" + escapeName(s.policy())
	isThere, failure := exists(c, "GET", path)
	switch {
	case failure != nil:
		failure.reason += "; OpenSearch and serverless projects have no ILM, and need ilm_enabled = false"
		return failure
	case isThere:
		return nil
	case s.policy() != defaultPolicy:
		return &setupError{reason: "the server has no lifecycle policy " + s.policy() + "; create it, or remove ilm_policy"}
	}
	response, err := c.ask("PUT", path, []byte(defaultPolicyBody))
	return check("creating the lifecycle policy", response, err)
}

func (s *setup) installTemplate(c *cluster, usesILM bool) *setupError {
	name := cmp.Or(s.TemplateName, defaultName)
	if usesILM {
		name = cmp.Or(s.TemplateName, s.alias())
	}
	path, body := s.templateRequest(usesILM)
	path += escapeName(name)
	isThere, failure := exists(c, "HEAD", path)
	if failure == nil && (!isThere || s.TemplateOverwrite) {
		response, err := c.ask("PUT", path, body)
		failure = check("installing the template "+name, response, err)
	}
	if failure == nil || failure.isTransient {
		return failure
	}
	failure.reason += "; mend that, or set manage_template = false"
	if s.Template == "" && !usesILM {
		// The default template only tunes what the server would do anyway.
		sdk.Log(sdk.LevelWarn, failure.reason)
		return nil
	}
	return failure
}

func (s *setup) createAlias(c *cluster) *setupError {
	isThere, failure := exists(c, "HEAD", "/"+escapeName(s.alias()))
	if isThere || failure != nil {
		return failure
	}
	index := "<" + s.alias() + "-" + cmp.Or(s.ILMPattern, defaultPattern) + ">"
	body := append(sdk.TextOf(s.alias()).AppendJSON([]byte(`{"aliases":{`)), `:{"is_write_index":true}}}`...)
	response, err := c.ask("PUT", "/"+escapeName(index), body)
	if bytes.Contains(response.Body, []byte("resource_already_exists_exception")) {
		return nil
	}
	return check("creating the rollover alias", response, err)
}

// escapeName keeps a name within one part of a path. The host escapes what else a URL cannot hold.
func escapeName(name string) string {
	return strings.NewReplacer("%", "%25", "/", "%2F", "?", "%3F", "#", "%23", "+", "%2B", ",", "%2C").Replace(name)
}
