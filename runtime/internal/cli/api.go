package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
)

// apiFlags say where the API is and what opens it.
type apiFlags struct{ address, tokenFile string }

func (f *apiFlags) addTo(c *cobra.Command) {
	c.Flags().StringVar(&f.address, "api", "", "`address` of the monitoring API, or off (default: the first free port from 127.0.0.1:9600)")
	c.Flags().StringVar(&f.tokenFile, "api-token-file", "", "`file` with the token that the API asks for; needed beyond loopback")
}

func (f *apiFlags) token() (string, error) {
	if f.tokenFile == "" {
		return "", nil
	}
	text, err := os.ReadFile(f.tokenFile)
	if err != nil {
		return "", fmt.Errorf("--api-token-file: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
	if token == "" || strings.ContainsAny(token, "\r\n\x00") {
		return "", fmt.Errorf("--api-token-file: %s must hold one line of UTF-8 text", f.tokenFile)
	}
	return token, nil
}

// listen returns no listener if the API is off.
func (f *apiFlags) listen() (_ net.Listener, token string, err error) {
	if f.address == "off" {
		return nil, "", nil
	}
	if token, err = f.token(); err != nil {
		return nil, "", err
	}
	if f.address != "" {
		address, err := net.ResolveTCPAddr("tcp", f.address)
		if err != nil {
			return nil, "", fmt.Errorf("--api takes HOST:PORT or off: %w", err)
		}
		if !address.IP.IsLoopback() && token == "" {
			return nil, "", errors.New("an API beyond loopback needs a token: pass --api-token-file")
		}
		f.address = address.String()
	}
	listener, err := api.Listen(f.address)
	if err != nil {
		return nil, "", failure{fmt.Errorf("starting the API: %w", err)}
	}
	return listener, token, nil
}
