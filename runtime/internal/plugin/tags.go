package plugin

import (
	"slices"
	"strings"
	"sync/atomic"
)

// A guest may make tags of events' text, so only this many of a filter's are counted, and none that is longer.
const maxCountedTags, maxCountedTagBytes = 32, 256

// TagCount is how many events a filter has given a failure tag.
type TagCount struct {
	Tag    string
	Events atomic.Int64
}

// TagCounts has a count for each of a filter's failure tags. It is safe for concurrent use.
type TagCounts struct{ list atomic.Pointer[[]*TagCount] }

// Add keeps no reference to tag.
func (c *TagCounts) Add(tag string, events int64) {
	for {
		old := c.list.Load()
		var list []*TagCount
		if old != nil {
			list = *old
		}
		if i := slices.IndexFunc(list, func(count *TagCount) bool { return count.Tag == tag }); i >= 0 {
			list[i].Events.Add(events)
			return
		}
		if len(list) == maxCountedTags || len(tag) > maxCountedTagBytes {
			return
		}
		grown := append(slices.Clone(list), &TagCount{Tag: strings.Clone(tag)})
		c.list.CompareAndSwap(old, &grown)
	}
}

// All returns the counts in a list that must not be changed.
func (c *TagCounts) All() []*TagCount {
	if list := c.list.Load(); list != nil {
		return *list
	}
	return nil
}

// notedTag is a count within one call.
type notedTag struct {
	tag    string
	events int64
}

// NoteTag is told of a tag that the plugin itself gave to some events. It must last until CountTags.
// By Logstash's custom, the tags that tell of failures start with an underscore.
func (c *Call) NoteTag(tag string, events int) {
	if events == 0 || !strings.HasPrefix(tag, "_") {
		return
	}
	if i := slices.IndexFunc(c.tags, func(noted notedTag) bool { return noted.tag == tag }); i >= 0 {
		c.tags[i].events += int64(events)
	} else if len(c.tags) < maxCountedTags {
		c.tags = append(c.tags, notedTag{tag, int64(events)})
	}
}

// CountTags adds the failure tags that the call has noted to counts.
func (c *Call) CountTags(counts *TagCounts) {
	for _, noted := range c.tags {
		counts.Add(noted.tag, noted.events)
	}
}
