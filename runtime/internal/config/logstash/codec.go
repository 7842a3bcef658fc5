package logstash

import "strings"

// takeCodec returns the plugin's codec, or else one named fallback, or nil if that is "".
func (d *draft) takeCodec(fallback string) *draft {
	p := &plugin{name: fallback, at: d.at}
	switch v := d.take("codec"); {
	case v == nil && fallback == "":
		return nil
	case v == nil:
	case v.asScalar().kind == codec:
		p = v.asScalar().plugin
	case v.asScalar().isScalar():
		p = &plugin{name: d.textOf(v, ""), at: v.at}
	default:
		d.fail(v.at, "%s takes only one codec", d.owner())
		return nil
	}
	c := d.newDraft("codec", p, d.ecs)
	c.name = strings.TrimPrefix(c.name, "java_")
	c.take("id")
	c.takeECS()
	if c.name == "cef" {
		c.set("ecs_compatibility", c.ecs)
		c.ignoreSince("months are read in English", "locale")
		// This codec, alone, reads escapes in its delimiter.
		if delimiter := c.get("delimiter"); delimiter != nil {
			c.set("delimiter", strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(c.textOf(delimiter, "")))
		}
	}
	return c
}

func (d *draft) addCodec(c *draft) {
	if c == nil {
		return
	}
	if len(c.options) == 0 {
		d.setValue("codec", &value{kind: plainText, text: c.name, at: c.at})
		return
	}
	d.blocks = append(d.blocks, c.finish())
}

// inputCodec is takeCodec for an input.
func (d *draft) inputCodec(fallback string) *draft {
	c := d.takeCodec(fallback)
	if c == nil {
		return nil
	}
	c.ignoreSince("it is for outputs", "format")
	c.ignoreSince("a line is cut at max_event_bytes", "decode_size_limit_bytes")
	if c.name == "csv" {
		c.ignoreSince("it is for outputs", "include_headers")
		c.fill("separator", ",")
	}
	// Ruby has names of its own for some encodings.
	switch charset := strings.ToUpper(c.textOf(c.get("charset"), "")); charset {
	case "ASCII-8BIT", "BINARY", "LOCALE", "EXTERNAL", "FILESYSTEM":
		c.take("charset")
	}
	return c
}

// streamCodec is inputCodec for a stream of bytes, where Logstash reads plain and json line by line.
func (d *draft) streamCodec() *draft {
	c := d.inputCodec("line")
	if c != nil && c.name == "plain" {
		c.name = "line"
	}
	if c != nil && c.name == "json" {
		c.fill("per_line", "true")
	}
	return c
}

func (d *draft) outputCodec(fallback string) {
	if d.kind != "output" {
		return
	}
	c := d.takeCodec(fallback)
	if c == nil {
		return
	}
	c.only("charset", "events are written in UTF-8", "UTF-8")
	if c.name == "cef" {
		c.only("delimiter", "each event ends in a line feed", "\n", "\r\n")
	}
	c.only("delimiter", "each event ends in a line feed", "\n")
	c.ignoreSince("it is for inputs", "target")
	if c.name == "line" || c.name == "plain" {
		c.fill("format", "%{@timestamp} %{host} %{message}")
	}
	d.addCodec(c)
}
