package network

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

func TestRequestsThatShareBuffersKeepTheirBodies(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/again", http.StatusTemporaryRedirect)
			return
		}
		_, _ = w.Write(body)
	}))
	defer server.Close()
	c := clientFor(t, abi.GrantHTTP, server.URL)
	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for i := range 20 {
				body := bytes.Repeat([]byte{byte(sender), byte(i)}, i%5*10_000)
				asked := Request{Method: "POST", URL: server.URL, Body: body, Timeout: time.Minute, MaxResponse: 1 << 20}
				if sender%2 == 0 {
					asked.Body = append(EmptyBody(), body...)
					asked.GivesBody = true
				}
				p, err := c.Prepare(asked)
				if err != nil {
					t.Error(err)
					return
				}
				if r, err := p.Send(t.Context()); err != nil || !bytes.Equal(r.Body, body) {
					t.Errorf("request %d of sender %d came back changed: %v", i, sender, err)
				}
			}
		})
	}
	senders.Wait()
}

func TestABodyThatIsStillBeingWrittenIsNotReused(t *testing.T) {
	body := []byte("unfinished")
	p := &Prepared{client: new(Client), asked: Request{Body: body}}
	var writes bodyWrites
	writes.Add(1)
	p.releaseBody(&writes)
	for spare := EmptyBody(); spare != nil; spare = EmptyBody() {
		if &spare[:1][0] == &body[0] {
			t.Fatal("it was offered to another request")
		}
	}
}
