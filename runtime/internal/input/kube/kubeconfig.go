package kube

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type kubeconfig struct {
	CurrentContext string `yaml:"current-context"`
	Contexts       []namedEntry
	Clusters       []namedEntry
	Users          []namedEntry
}

// namedEntry is an item of any of a kubeconfig's lists.
type namedEntry struct {
	Name    string
	Context struct{ Cluster, User string }
	Cluster clusterEntry
	User    userEntry
}

type clusterEntry struct {
	Server        string
	Authority     string `yaml:"certificate-authority"`
	AuthorityData string `yaml:"certificate-authority-data"`
	ServerName    string `yaml:"tls-server-name"`
	SkipsVerify   bool   `yaml:"insecure-skip-tls-verify"`
	Proxy         string `yaml:"proxy-url"`
}

type userEntry struct {
	Token           string
	TokenFile       string         `yaml:"tokenFile"`
	Certificate     string         `yaml:"client-certificate"`
	CertificateData string         `yaml:"client-certificate-data"`
	Key             string         `yaml:"client-key"`
	KeyData         string         `yaml:"client-key-data"`
	Others          map[string]any `yaml:",inline"`
}

// FromKubeconfig returns the client for a file's current context. It contacts nothing.
func FromKubeconfig(path string) (*Client, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	c, err := parseKubeconfig(text, folder(filepath.Dir(path)))
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
	}
	return c, nil
}

// quotedValue is how the parser's errors show a value, which here may be a credential.
const quotedValue = " `.*`"

func parseKubeconfig(text []byte, dir folder) (*Client, error) {
	var config kubeconfig
	if err := yaml.Unmarshal(text, &config); err != nil {
		return nil, errors.New(regexp.MustCompile(quotedValue).ReplaceAllString(err.Error(), ""))
	}
	cluster, user, err := config.current()
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"exec", "auth-provider", "username", "as"} {
		if value := user.Others[key]; value != nil && value != "" {
			return nil, fmt.Errorf("its user has %q, which is not supported: give it a token, a tokenFile or a client certificate", key)
		}
	}
	c, err := cluster.client(user, dir)
	if err != nil {
		return nil, err
	}
	c.token = strings.TrimSpace(user.Token)
	c.tokenFile = dir.resolve(user.TokenFile)
	_, err = c.currentToken()
	return c, err
}

func (k *kubeconfig) current() (*clusterEntry, *userEntry, error) {
	if k.CurrentContext == "" {
		return nil, nil, errors.New("it has no current-context: choose one with kubectl config use-context")
	}
	chosen, err := findEntry(k.Contexts, "context", k.CurrentContext)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := findEntry(k.Clusters, "cluster", chosen.Context.Cluster)
	if err != nil {
		return nil, nil, err
	}
	if chosen.Context.User == "" {
		return &cluster.Cluster, new(userEntry), nil
	}
	user, err := findEntry(k.Users, "user", chosen.Context.User)
	if err != nil {
		return nil, nil, err
	}
	return &cluster.Cluster, &user.User, nil
}

func findEntry(entries []namedEntry, kind, name string) (*namedEntry, error) {
	i := slices.IndexFunc(entries, func(e namedEntry) bool { return e.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("it has no %s named %q", kind, name)
	}
	return &entries[i], nil
}

func (e *clusterEntry) client(user *userEntry, dir folder) (*Client, error) {
	server, err := url.Parse(e.Server)
	if err != nil || server.Host == "" || server.Scheme != "https" && server.Scheme != "http" {
		return nil, errors.New("its server must be a URL such as https://host:6443")
	}
	proxy := http.ProxyFromEnvironment
	if e.Proxy != "" {
		address, err := url.Parse(e.Proxy)
		if err != nil || address.Host == "" {
			return nil, errors.New("its proxy-url is not a URL")
		}
		proxy = http.ProxyURL(address)
	}
	config := &tls.Config{ServerName: e.ServerName, InsecureSkipVerify: e.SkipsVerify}
	authority, err := dir.load("certificate-authority", e.AuthorityData, e.Authority)
	if err == nil && authority != nil {
		config.RootCAs, err = parseAuthority(authority)
	}
	if err != nil {
		return nil, err
	}
	if user.Certificate+user.CertificateData+user.Key+user.KeyData != "" {
		// The files are read for each connection, since they may be renewed.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return user.certificate(dir) }
		if _, err := user.certificate(dir); err != nil {
			return nil, err
		}
	}
	return newClient(server, config, proxy), nil
}

func (u *userEntry) certificate(dir folder) (*tls.Certificate, error) {
	certificate, err := dir.load("client-certificate", u.CertificateData, u.Certificate)
	if err != nil {
		return nil, err
	}
	key, err := dir.load("client-key", u.KeyData, u.Key)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(withoutBOM(certificate), withoutBOM(key))
	if err != nil {
		return nil, fmt.Errorf("client-certificate and client-key: %w", err)
	}
	return &pair, nil
}

// folder is where a kubeconfig's relative paths start.
type folder string

func (dir folder) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(dir), path)
}

// load returns a setting that is given inline or as a file, or nil if it is neither.
func (dir folder) load(name, inline, path string) (data []byte, err error) {
	if inline != "" {
		name += "-data"
		data, err = base64.StdEncoding.DecodeString(inline)
	} else if path != "" {
		data, err = os.ReadFile(dir.resolve(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}
