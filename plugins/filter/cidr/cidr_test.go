package cidr

import (
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestAddresses(t *testing.T) {
	filtertest.Run(t, "cidr", []filtertest.Case{
		{"forms of network", `address_field = "ip"; network = ["10.0.0.0/255.0.0.0, 192.0.2.7", "2001:db8::/32", "junk", "172.16.0.0/255.0.255.0"]; add_tag = ["in"]`,
			`{"ip":"10.9.9.9"}
			{"ip":"::ffff:192.0.2.7"}
			{"ip":"[2001:db8::1]"}
			{"ip":"192.0.2.8"}
			{"ip":"172.16.0.1"}`,
			`{"ip":"10.9.9.9","tags":["in"]}
			{"ip":"::ffff:192.0.2.7","tags":["in"]}
			{"ip":"[2001:db8::1]","tags":["in"]}
			{"ip":"192.0.2.8"}
			{"ip":"172.16.0.1"}`},
		{"any of an array", `address_field = "ip"; network = ["10.0.0.0/8"]; add_tag = ["in"]`,
			`{"ip":[1,"x","10.0.0.1"]}
			{"ip":["x"]}
			{}`,
			`{"ip":[1,"x","10.0.0.1"],"tags":["in"]}
			{"ip":["x"]}
			{}`},
		{"networks from the event", `address = ["%{a}"]; network = ["%{n}"]; add_tag = ["in"]`,
			`{"a":"10.1.0.0/16","n":"::/0,10.0.0.0/8"}
			{"a":"10.0.0.0/8","n":"10.0.0.0/16"}`,
			`{"a":"10.1.0.0/16","n":"::/0,10.0.0.0/8","tags":["in"]}
			{"a":"10.0.0.0/8","n":"10.0.0.0/16"}`},
	})
}

func TestFilesMayHaveCommentsAndAnyLineEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "nets", "\uFEFF10.0.0.0/8 # office\r192.0.2.0/24\r\n# ::1\n")
	p := filtertest.Start(t, "cidr", `address_field = "ip"; network_path = "nets"; add_tag = ["in"]`)
	p.Send(`{"ip":"10.1.1.1"} {"ip":"192.0.2.1"} {"ip":"::1"}`).Want(`{"ip":"10.1.1.1","tags":["in"]} {"ip":"192.0.2.1","tags":["in"]} {"ip":"::1"}`)

	filtertest.WriteFile(t, "nets", "::1\n")
	p.Advance(time.Second)
	p.Send(`{"ip":"10.1.1.1"} {"ip":"::1"}`).Want(`{"ip":"10.1.1.1"} {"ip":"::1","tags":["in"]}`)
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "cidr", map[string]string{
		`address = ["%{a}"]; address_field = "a"`:   "not both",
		`network = ["::/0"]; network_path = "nets"`: "not both",
	})
}
