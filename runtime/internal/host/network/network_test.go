package network

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

func clientFor(t *testing.T, kind abi.Grant, target string, secrets ...string) *Client {
	s := Settings{Secrets: secrets}
	if err := s.Grants.Add(kind, target); err != nil {
		t.Fatal(err)
	}
	c, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func get(t *testing.T, c *Client, url string, limit int) *Response {
	t.Helper()
	p, err := c.Prepare(Request{Method: "GET", URL: url, Timeout: time.Minute, MaxResponse: limit})
	if err != nil {
		t.Fatal(err)
	}
	r, err := p.Send(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestResponseIsCutAfterDecompression(t *testing.T) {
	packed := compressGzip(nil, bytes.Repeat([]byte("a hushhushhush "), 100_000))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(packed)
	}))
	defer server.Close()
	c := clientFor(t, abi.GrantHTTP, server.URL, "hushhushhush")
	for limit := 50_000; limit < 50_015; limit++ {
		r := get(t, c, server.URL, limit)
		if !r.Truncated || len(r.Body) > limit || !bytes.HasPrefix(r.Body, []byte("a *** a")) || bytes.Contains(r.Body, []byte("h")) {
			t.Fatalf("limit %d: %d bytes, ending in %q", limit, len(r.Body), r.Body[len(r.Body)-20:])
		}
	}
}

func TestRedirectLoopEnds(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/", http.StatusFound))
	defer server.Close()
	if r := get(t, clientFor(t, abi.GrantHTTP, server.URL), server.URL, 1000); r.Status != http.StatusFound {
		t.Errorf("status %d", r.Status)
	}
}

func TestCloseHangsUp(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	states := make(chan http.ConnState, 100)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew || state == http.StateClosed {
			states <- state
		}
	}
	server.Start()
	defer server.Close()
	c := clientFor(t, abi.GrantHTTP, server.URL)
	for range 2 {
		get(t, c, server.URL, 1000)
	}
	c.Close()
	for _, want := range []http.ConnState{http.StateNew, http.StateClosed} {
		select {
		case got := <-states:
			if got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		case <-time.After(idleTimeout / 2):
			t.Fatal("the connection stays open")
		}
	}
}

func TestPrepareRefuses(t *testing.T) {
	const origin = "http://127.0.0.1:1"
	c := clientFor(t, abi.GrantHTTP, origin)
	for _, r := range []Request{
		{Method: "connect", URL: origin}, {Method: "TRACE", URL: origin}, {Method: "GET /x", URL: origin},
		{Method: "GET", URL: origin + "/a/%2e%2E/b"}, {Method: "GET", URL: origin + "/" + strings.Repeat("x", MaxHeadBytes)},
		{Method: "GET", URL: origin, Headers: []Header{{"A\r\nB", "c"}}}, {Method: "GET", URL: origin + "0"},
	} {
		if _, err := c.Prepare(r); !errors.As(err, new(Refusal)) {
			t.Errorf("%s %.40s %q: got %v", r.Method, r.URL, r.Headers, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	date := func(d time.Duration) string { return now.Add(d).Format(http.TimeFormat) }
	for given, want := range map[[2]string]time.Duration{
		{"2"}: 2 * time.Second, {""}: 0, {"-1"}: 0, {"soon"}: 0, {"99999999999999999999"}: maxRetryAfter,
		{date(time.Minute)}: time.Minute, {date(-time.Minute)}: 0, {date(24 * time.Hour)}: maxRetryAfter,
		{date(time.Hour + time.Second), date(time.Hour)}: time.Second,
	} {
		if got := retryAfter(http.Header{"Retry-After": {given[0]}, "Date": {given[1]}}, now); got != want {
			t.Errorf("%q: got %v, want %v", given, got, want)
		}
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestTCPWritesDoNotInterleave(t *testing.T) {
	const size = 20 * chunkBytes
	listener := listen(t)
	address := listener.Addr().String()
	c := clientFor(t, abi.GrantTCP, address)
	go func() {
		defer c.Close()
		var writers sync.WaitGroup
		for letter := range byte(4) {
			writers.Go(func() {
				if err := c.WriteTCP(t.Context(), address, bytes.Repeat([]byte{letter}, size), time.Minute); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
	}()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	got, _ := io.ReadAll(conn)
	if len(got) != 4*size {
		t.Fatalf("got %d bytes", len(got))
	}
	for ; len(got) > 0; got = got[size:] {
		if bytes.Count(got[:size], got[:1]) != size {
			t.Fatal("two writes are mixed")
		}
	}
}

func TestTCPTimesOutOnAPeerThatDoesNotRead(t *testing.T) {
	address := listen(t).Addr().String()
	c := clientFor(t, abi.GrantTCP, address)
	if err := c.WriteTCP(t.Context(), address, make([]byte, 64<<20), 100*time.Millisecond); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

// serve accepts one connection, and returns what read makes of it.
func serve(listener net.Listener, read func(*net.TCPConn) int) <-chan int {
	result := make(chan int, 1)
	go func() {
		defer close(result)
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(time.Minute))
			result <- read(conn.(*net.TCPConn))
		}
	}()
	return result
}

// readAndAnswer counts bytes, slowly, and says something after each read.
func readAndAnswer(conn *net.TCPConn) (total int) {
	for buffer := make([]byte, chunkBytes); ; time.Sleep(time.Millisecond) {
		n, err := conn.Read(buffer)
		if total += n; err != nil {
			return total
		}
		_, _ = conn.Write([]byte("ok\n"))
	}
}

func TestTCPCloseLetsATalkingPeerReadAll(t *testing.T) {
	const size = 8 << 20
	listener := listen(t)
	address, got := listener.Addr().String(), serve(listener, readAndAnswer)
	c := clientFor(t, abi.GrantTCP, address)
	err := c.WriteTCP(t.Context(), address, make([]byte, size), time.Minute)
	c.Close()
	if n := <-got; n != size || err != nil {
		t.Errorf("the peer got %d bytes; %v", n, err)
	}
}

func TestTCPTimeoutKeepsEarlierWrites(t *testing.T) {
	listener, resume := listen(t), make(chan struct{})
	address, got := listener.Addr().String(), serve(listener, func(conn *net.TCPConn) int {
		<-resume
		return readAndAnswer(conn)
	})
	c, written := clientFor(t, abi.GrantTCP, address), 0
	defer c.Close()
	for written < 64<<20 && c.WriteTCP(t.Context(), address, make([]byte, chunkBytes), 200*time.Millisecond) == nil {
		written += chunkBytes
	}
	close(resume)
	if n := <-got; n < written {
		t.Errorf("the peer got %d of %d bytes", n, written)
	}
}

func TestTCPKeepsWritingToAPeerThatHalfCloses(t *testing.T) {
	for _, before := range []int64{0, 1} {
		listener := listen(t)
		address, got := listener.Addr().String(), serve(listener, func(conn *net.TCPConn) int {
			first, _ := io.CopyN(io.Discard, conn, before)
			_ = conn.CloseWrite()
			rest, _ := io.Copy(io.Discard, conn)
			return int(first + rest)
		})
		c := clientFor(t, abi.GrantTCP, address)
		for range 3 {
			if err := c.WriteTCP(t.Context(), address, []byte("x"), time.Minute); err != nil {
				t.Fatal(err)
			}
			<-c.streams[address].link.readEnded
		}
		c.Close()
		if n := <-got; n != 3 {
			t.Errorf("closing after %d bytes, the peer got %d", before, n)
		}
	}
}

func TestTCPNoticesAPeerThatHangsUp(t *testing.T) {
	listener := listen(t)
	address := listener.Addr().String()
	c := clientFor(t, abi.GrantTCP, address)
	defer c.Close()
	for range 3 {
		got := serve(listener, func(conn *net.TCPConn) int {
			n, _ := conn.Read(make([]byte, 10))
			return n
		})
		if err := c.WriteTCP(t.Context(), address, []byte("x"), time.Minute); err != nil || <-got != 1 {
			t.Fatalf("the write was lost: %v", err)
		}
		<-got
		<-c.streams[address].link.readEnded
	}
}
