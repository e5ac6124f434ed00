package policy

import (
	"errors"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"github.com/copane/copane/internal/safety/shell"
)

// A host is a name as it is looked up, and a port unless that is the usual one.
type host struct{ name, port string }

func (h host) String() string {
	if h.port != "" {
		return net.JoinHostPort(h.name, h.port)
	}
	if strings.Contains(h.name, ":") {
		return "[" + h.name + "]"
	}
	return h.name
}

func (j *judgement) fetch(address string) {
	h, ok := hostOf(address)
	switch {
	case !ok && j.rules.denying(verbFetch, always) != nil:
		j.askAlways("the host of "+shell.Cite(address)+" cannot be checked against the deny rules", "")
	case !ok:
		j.ask(shell.Cite(address)+" is not a web address", "")
	case j.denyBy(j.rules.denyHost(h), h.String()):
	case !j.rules.allows(verbFetch, func(r *rule) bool { return r.host.port == h.port && r.host.covers(h) }):
		j.ask("it fetches from "+h.String(), verbFetch+" "+h.String())
	}
}

// denyHost counts a rule without a port against every port.
func (s *ruleSet) denyHost(h host) *rule {
	return s.denying(verbFetch, func(r *rule) bool { return (r.host.port == "" || r.host.port == h.port) && r.host.covers(h) })
}

func (h host) covers(other host) bool { return glob(strings.Split(h.name, "*")).match(other.name) }

func hostOf(address string) (host, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.Host, "*") {
		return host{}, false
	}
	h := host{name: strings.ToLower(u.Hostname()), port: strings.TrimLeft(u.Port(), "0")}
	if ascii, err := idna.Lookup.ToASCII(h.name); err == nil {
		h.name = ascii
	}
	if h.name = strings.TrimSuffix(h.name, "."); h.port == "80" || h.port == "443" {
		h.port = ""
	}
	return h, true
}

func parseHost(target string) (host, error) {
	if target == "*" {
		return host{name: "*"}, nil
	}
	name, subdomains := strings.CutPrefix(target, "*.")
	h, ok := hostOf("https://" + name)
	if !ok || strings.ContainsAny(name, "/?#@") {
		return host{}, errors.New(`name only a host, as in "fetch go.dev", "fetch *.go.dev" or "fetch localhost:8080"`)
	}
	if subdomains {
		h.name = "*." + h.name
	}
	return h, nil
}
