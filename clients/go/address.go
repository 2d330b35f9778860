package hookline

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

var (
	errAddress   = errors.New("hookline: the address must be host:port, http://host:port or https://host:port")
	defaultPorts = map[string]string{"": "50051", "http": "80", "https": "443"}
)

// parseAddress chooses TLS for an address with no scheme unless it is loopback,
// so that a key never travels in the clear unasked.
func parseAddress(address string) (target string, useTLS bool, err error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return "", false, errAddress
	}
	host := strings.ToLower(parsed.Hostname())
	port, isKnownScheme := defaultPorts[parsed.Scheme]
	hasExtras := parsed.RequestURI() != "/" || parsed.Fragment != "" || parsed.User != nil
	if host == "" || !isKnownScheme || hasExtras {
		return "", false, errAddress
	}
	if parsed.Port() != "" {
		port = parsed.Port()
	}
	isLoopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	return net.JoinHostPort(host, port), parsed.Scheme == "https" || (parsed.Scheme == "" && !isLoopback), nil
}
