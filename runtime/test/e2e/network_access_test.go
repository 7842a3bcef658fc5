package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const probePackage = "runtime/test/e2e/testdata/probe"

// probe has the probing output try pairs of an action and a target, and returns what it saw of each.
func probe(t *testing.T, options string, steps ...string) (seen []string) {
	t.Helper()
	p := outputPipeline(t, "probe", fmt.Sprintf("module = %q; %s", app.Module(t, probePackage), options))
	in := ""
	for i := 0; i < len(steps); i += 2 {
		in += fmt.Sprintf("{\"do\":%q,\"at\":%q}\n", steps[i], steps[i+1])
	}
	p.Run(in, "-w", "1", "-b", "1").Want(0)
	for _, letter := range p.DeadLetters() {
		seen = append(seen, letter.Reason)
	}
	if len(seen) != len(steps)/2 {
		t.Fatalf("the probe reported %q", seen)
	}
	return seen
}

func TestNetworkGuestStaysInItsGrant(t *testing.T) {
	t.Parallel()
	other := newReceiver(t, nil)
	granted := newReceiver(t, func(_ int, h *hit, header http.Header) (int, string) {
		header.Set("Location", h.URL.Query().Get("to"))
		return map[string]int{"/307": 307, "/302": 302, "/": 200}[h.URL.Path], h.Method + " " + h.body
	})
	grantedAddress, otherAddress := granted.Listener.Addr().String(), other.Listener.Addr().String()
	dir := filepath.ToSlash(t.TempDir())
	const denied = "no option grants it"
	cases := [][3]string{
		{"configure", "", "while it is configured"},
		{"http", granted.URL, "200  POST probe"},
		{"http", other.URL, denied},
		{"http", "https://" + grantedAddress, denied},
		{"http", granted.URL + "@" + otherAddress, denied},
		{"http", other.URL + "#@" + grantedAddress, denied},
		{"http", granted.URL + "/307?to=" + other.URL, "307"},
		{"http", granted.URL + "/307?to=//" + otherAddress, "307"},
		{"http", granted.URL + "/307?to=/", "200  POST probe"},
		{"http", granted.URL + "/302?to=/", "302"},
		{"tcp", otherAddress, denied},
		{"tcp", grantedAddress, denied},
		{"file", dir + "/in/../out", denied},
	}
	var steps []string
	for _, c := range cases {
		steps = append(steps, c[0], c[1])
	}
	for i, seen := range probe(t, fmt.Sprintf(`url = %q; path = "%s/in/%%{x}"`, granted.URL, dir), steps...) {
		if !strings.Contains(seen, cases[i][2]) {
			t.Errorf("%q: the guest saw %q", cases[i], seen)
		}
	}
	if _, err := os.Stat(dir + "/out"); err == nil || len(other.requests()) > 0 || len(granted.requests()) != 6 {
		t.Errorf("file outside: %v; requests: %d outside and %d inside", err == nil, len(other.requests()), len(granted.requests()))
	}
	if h := granted.requests()[0]; h.Host != grantedAddress || h.Header.Get("Upgrade") != "" {
		t.Errorf("the guest set Host %q and the headers %v", h.Host, h.Header)
	}
}

func TestNetworkGuestCannotHammer(t *testing.T) {
	t.Parallel()
	for status, limit := range map[int]int{503: 32, 200: 68} {
		server := newReceiver(t, inTurn(status))
		seen := probe(t, fmt.Sprintf("url = %q", server.URL), "hammer", server.URL)
		if len(server.requests()) != limit || !strings.Contains(seen[0], "without a retry wait") {
			t.Errorf("status %d: %d requests, and then %q", status, len(server.requests()), seen)
		}
	}
}

func TestNetworkFilterMayUseHTTP(t *testing.T) {
	t.Parallel()
	server, other := newReceiver(t, inTurn(200)), newReceiver(t, nil)
	events := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		input "stdin" { codec = "json_lines" }
		filter "probe" {
			module = %q
			url    = %q
		}
		output "stdout" {}
	}`, app.Module(t, probePackage), server.URL)).Run(fmt.Sprintf("{\"at\":%q}\n{\"at\":%q}\n", server.URL, other.URL), "-w", "1").Events()
	if events[0]["at"] != "200  the server's\nreason" || events[1]["at"] != other.URL+": no option grants it" {
		t.Errorf("got %v", events)
	}
}

func TestNetworkEventTextStaysText(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, nil)
	p := outputPipeline(t, "http", fmt.Sprintf(`url = "%s/é logs/%%{v}?q=%%{v}"; headers = { X-V = "%%{v}" }`, server.URL))
	p.Run(`{"v":"../a?b#c&d=@e\r\nX-Injected: 1"}`+"\n"+`{"v":".."}`+"\n{}\n", asOneBatch()...).Want(0)
	hits := server.requests()
	if len(hits) != 1 || len(p.DeadLetters()) != 2 {
		t.Fatalf("%d requests, and the letters %+v", len(hits), p.DeadLetters())
	}
	const escaped = "..%2Fa%3Fb%23c%26d%3D%40e%0D%0AX-Injected%3A%201"
	if h := hits[0]; h.RequestURI != "/%C3%A9%20logs/"+escaped+"?q="+escaped ||
		h.Header.Get("X-V") != "../a?b#c&d=@e  X-Injected: 1" || h.Header.Get("X-Injected") != "" {
		t.Errorf("got %s with %v", h.RequestURI, h.Header)
	}
}

func echoCredentials(status int) answerer {
	return func(_ int, h *hit, header http.Header) (int, string) {
		_, password, _ := h.BasicAuth()
		header.Set("X-Echo", h.Header.Get("Authorization"))
		return status, fmt.Sprintf("echo %s %q %q", h.RequestURI, password, h.Header)
	}
}

func TestNetworkGuestSeesNoCredentials(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, echoCredentials(200))
	withPassword := strings.Replace(server.URL, "//", "//ann:hush%2Fhush@", 1)
	seen := probe(t, fmt.Sprintf(`url = %q; token = "hush-token"`, withPassword), "configure", "", "http", server.URL)
	h := server.requests()[0]
	if user, password, _ := h.BasicAuth(); user != "ann" || password != "hush/hush" || h.Header.Get("X-Token") != "t=hush-token" {
		t.Errorf("the server got %v", h.Header)
	}
	all := strings.Join(seen, "\n")
	if !strings.HasPrefix(seen[0], server.URL+" ") || !strings.Contains(all, "Basic *** echo") || !strings.Contains(all, "t=***") ||
		strings.Contains(all, "hush") || strings.Contains(all, strings.TrimPrefix(h.Header.Get("Authorization"), "Basic ")) {
		t.Errorf("the guest saw %s", all)
	}
}

func TestNetworkAuthIsSentAndNeverShown(t *testing.T) {
	t.Parallel()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for auth, want := range map[string][3]string{
		`user = "ann"; password = "hush\"1"`: {"Authorization", "Basic ", encode(`ann:hush"1`)},
		`bearer = "hush2"`:                   {"Authorization", "Bearer ", "hush2"},
		`api_key = "id:hush3"`:               {"Authorization", "ApiKey ", encode("id:hush3")},
		`header = { X-Key = "hush4" }`:       {"X-Key", "", "hush4"},
	} {
		server := newReceiver(t, echoCredentials(400))
		p := outputPipeline(t, "http", fmt.Sprintf(`url = "%s/hush-path?key=hush-query"; auth {; %s; }`, server.URL, auth))
		process := p.Start("--log-level", "debug")
		process.Send("{}\n")
		process.WaitForLog("HTTP 400: echo")
		response, err := http.Get("http://" + process.API() + "/_node/stats/pipelines")
		if err != nil {
			t.Fatal(err)
		}
		stats, _ := io.ReadAll(response.Body)
		response.Body.Close()
		shown := process.Finish("").Stderr + string(stats) + p.DeadLetters()[0].Reason + app.Command(t, "check", p.File).Want(0).Stdout
		if got := server.requests()[0].Header.Get(want[0]); got != want[1]+want[2] {
			t.Errorf("%s: the server got %q", auth, got)
		}
		if strings.Contains(shown, "hush") || strings.Contains(shown, want[2]) || !strings.Contains(shown, "may send HTTP requests to "+server.URL+"\n") {
			t.Errorf("%s: shown were\n%s", auth, shown)
		}
	}
}

func TestNetworkErrorsNameOnlyTheOrigin(t *testing.T) {
	t.Parallel()
	address := vacantAddress(t)
	p := outputPipeline(t, "http", `url = "http://ann:hush@`+address+`/hush?hush"; retry {; count = 0; on_exhausted = "dead_letter"; }`)
	if shown := p.Run("{}\n").Want(0, "http://"+address).Stderr + p.DeadLetters()[0].Reason; strings.Contains(shown, "hush") {
		t.Errorf("shown were\n%s", shown)
	}
}

func TestNetworkRefusesBadSettings(t *testing.T) {
	t.Parallel()
	const url = `url = "http://127.0.0.1:1"; `
	for _, c := range [][3]string{
		{"http", `url = "http://%{host}/x"`, "cannot hold %{"},
		{"http", `url = "http://127.0.0.1:1%{path}"`, "cannot hold %{"},
		{"http", `url = "127.0.0.1"`, "must start with http://"},
		{"http", `url = "http://ann:hush/hush@127.0.0.1:1"`, "%2F"},
		{"http", `url = "http://ann:hush@127.0.0.1:1"; auth { bearer = "hush" }`, "both in its URL and in the auth block"},
		{"http", `url = "ann:hush hush@127.0.0.1"`, "must start with http://"},
		{"http", `url = "http://ann:hush hush@127.0.0.1:1"`, "%2F"},
		{"http", url + `auth { password = "hush" }`, "password needs a user"},
		{"http", url + `auth { baerer = "hush" }`, `did you mean "bearer"`},
		{"http", url + `auth { header = { X-Key = "hush\nhush" } }`, "line break"},
		{"http", url + `auth {; bearer = "hush"; api_key = "hush"; }`, "only one of"},
		{"http", url + `tls { ca = "absent.pem" }`, "absent.pem"},
		{"http", url + `tls { ca = "pipeline.hcl" }`, "no PEM certificate"},
		{"http", url + `tls { key = "-----hush" }`, "cert and key go together"},
		{"http", url + `headers = { Host = "x" }`, "belongs to the connection"},
		{"http", url + `http_method = "connect"`, "http_method must be"},
		{"http", url + `password = "hush"`, "auth block"},
		{"tcp", `address = "127.0.0.1"`, "host:port"},
		{"tcp", `host = "127.0.0.1"; port = 1`, `address = "host:port"`},
		{"tcp", `address = "127.0.0.1:1"; auth { bearer = "hush" }`, "auth block would have no effect"},
		{"null", `tls {}`, "tls block would have no effect"},
	} {
		if log := app.Command(t, "check", outputPipeline(t, c[0], c[1]).File).Want(2, c[2]).Stderr; strings.Contains(log, "hush") {
			t.Errorf("%s: shown was\n%s", c[1], log)
		}
	}
}
