package verify

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

// mocks are what a plugin is granted in place of the real world: loopback servers that take anything, and a folder.
type mocks struct {
	dir      string
	web, tcp net.Listener
	// received has what plugins sent by HTTP or to standard output.
	received recorder
}

func newMocks() (m *mocks, err error) {
	m = new(mocks)
	if m.web, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	if m.tcp, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, errors.Join(err, m.web.Close())
	}
	if m.dir, err = os.MkdirTemp("", "wasmpipe-verify"); err == nil {
		err = os.WriteFile(m.valueFor(abi.GrantFileRead), nil, 0o600)
	}
	if err != nil {
		m.close()
		return nil, err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&m.received, r.Body) // a broken request shows in the plugin's verdicts
		_, _ = io.WriteString(w, "{}")
	})}
	go func() { _ = server.Serve(m.web) }() // it ends when the listener is closed
	go m.drainTCP()
	return m, nil
}

func (m *mocks) drainTCP() {
	for {
		conn, err := m.tcp.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(io.Discard, conn)
		}()
	}
}

func (m *mocks) close() {
	m.web.Close()
	m.tcp.Close()
	os.RemoveAll(m.dir)
}

// valueFor returns "" for a grant that has no mock. The URL has a path, so that what a plugin appends to it cannot change its port.
func (m *mocks) valueFor(grant abi.Grant) string {
	return map[abi.Grant]string{
		abi.GrantHTTP: "http://" + m.web.Addr().String() + "/", abi.GrantTCP: m.tcp.Addr().String(), abi.GrantDNS: m.tcp.Addr().String(),
		abi.GrantS3Bucket: "bucket", abi.GrantS3Region: "us-east-1", abi.GrantS3Endpoint: "http://" + m.web.Addr().String(),
		abi.GrantFileRead: filepath.Join(m.dir, "empty"), abi.GrantFileWrite: os.DevNull,
	}[grant]
}

// recorder keeps what is written to it until that is taken.
type recorder struct {
	mu   sync.Mutex
	data []byte
}

func (r *recorder) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.data = append(r.data, data...)
	return len(data), nil
}

func (r *recorder) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	text := string(r.data)
	r.data = r.data[:0]
	return text
}
