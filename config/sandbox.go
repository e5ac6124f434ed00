package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/suggest"
)

// A Sandbox says what an agent's commands and file tools may reach. The zero
// value reads the workspace and the toolchain, and nothing more.
type Sandbox struct {
	// A relative path starts at the workspace, and "~/" at the home folder. The
	// deepest listed path decides, and one in both lists is writable.
	Read  []string `yaml:"read,omitempty" json:"read,omitempty"`
	Write []string `yaml:"write,omitempty" json:"write,omitempty"`
	// Network holds domains in lower case: exact, or "*.name" for subdomains only.
	Network []string `yaml:"network,omitempty" json:"network,omitempty"`
	// Sockets holds Unix sockets, or folders of them, that may be connected to.
	Sockets []string `yaml:"sockets,omitempty" json:"sockets,omitempty"`
	// WebSearch offers fetch_url, which Network does not bind.
	WebSearch bool `yaml:"webSearch,omitempty" json:"webSearch,omitempty"`
	// AllowLocalBinding lets commands listen under srt on macOS, where they share the machine's ports and can
	// then connect to any of those. Elsewhere a command has a localhost of its own, and this changes nothing.
	AllowLocalBinding bool `yaml:"allowLocalBinding,omitempty" json:"allowLocalBinding,omitempty"`
	// AutoApprove lets sandboxed commands run without asking.
	AutoApprove bool `yaml:"autoApprove,omitempty" json:"autoApprove,omitempty"`
	// Provider is empty for the system's default. Image is for Docker only.
	Provider SandboxProvider `yaml:"provider,omitempty" json:"provider,omitempty"`
	Image    string          `yaml:"image,omitempty" json:"image,omitempty"`
}

// A SandboxProvider is the program that confines commands.
type SandboxProvider string

// The providers. Bubblewrap is the default on Linux, and SRT elsewhere.
const (
	Bubblewrap SandboxProvider = "bubblewrap"
	SRT        SandboxProvider = "srt"
	Docker     SandboxProvider = "docker"
)

// PlainSandbox is what "sandbox: true" stands for: the workspace is writable.
func PlainSandbox() *Sandbox { return &Sandbox{Write: []string{"."}} }

// sandbox fills a *Sandbox from true, false or a mapping.
func (d *decoder) sandbox(node *yaml.Node, into reflect.Value, key string) {
	if node.Kind != yaml.MappingNode {
		var on bool
		if node.Tag == "!!null" || node.Decode(&on) != nil {
			d.fault(node, "%s takes true, false, or lines such as \"write: [.]\"", key)
		} else if on {
			into.Set(reflect.ValueOf(PlainSandbox()))
		}
		return
	}
	s := &Sandbox{}
	into.Set(reflect.ValueOf(s))
	d.mapping(node, into.Elem(), key)
	for i, domain := range s.Network {
		s.Network[i] = strings.ToLower(domain)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		items := pair[1].Content
		if pair[1].Kind != yaml.SequenceNode {
			items = pair[1:]
		}
		for i, item := range items {
			if err := s.check(pair[0].Value, i); err != nil {
				d.fault(item, "%w", err)
			}
		}
	}
}

// check judges a key's value, or its item i if it holds a list.
func (s *Sandbox) check(key string, i int) error {
	paths := map[string][]string{"read": s.Read, "write": s.Write, "sockets": s.Sockets}[key]
	providers := []string{string(Bubblewrap), string(SRT), string(Docker)}
	switch {
	case i < len(paths):
		return checkSandboxPath(paths[i])
	case key == "network" && i < len(s.Network):
		return CheckDomain(s.Network[i])
	case key == "provider" && s.Provider != "" && !slices.Contains(providers, string(s.Provider)):
		return fmt.Errorf("%q is not a sandbox provider; %s", s.Provider, suggest.Hint(string(s.Provider), providers))
	case key == "image" && s.Provider != Docker:
		return errors.New(`image goes with "provider: docker"`)
	case key == "image" && (strings.HasPrefix(s.Image, "-") || strings.ContainsAny(s.Image, " \t\n")):
		return fmt.Errorf("%q is not the name of an image; write it like golang:1.25", s.Image)
	}
	return nil
}

func checkSandboxPath(path string) error {
	switch first, _, _ := strings.Cut(path, "/"); {
	case path == "" || strings.Contains(path, "\x00"):
		return errors.New(`a path is needed here; "." is the workspace`)
	case first != "~" && strings.HasPrefix(first, "~"):
		return fmt.Errorf(`%q: only "~/" stands for a home folder; write the full path`, path)
	}
	return nil
}

// CheckDomain judges an item of [Sandbox.Network].
func CheckDomain(domain string) error {
	const maxName, maxLabel = 253, 63
	name, subdomains := strings.CutPrefix(domain, "*.")
	labels := strings.Split(name, ".")
	last := labels[len(labels)-1]
	hex, isHex := strings.CutPrefix(last, "0x")
	bad := func(label string) bool {
		return label == "" || len(label) > maxLabel || label != strings.Trim(label, "-") || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != ""
	}
	switch {
	case strings.ContainsAny(name, ":/"):
		return fmt.Errorf("%q is more than a domain; leave out the scheme, port and path, as in proxy.golang.org", domain)
	case len(domain) > maxName || slices.ContainsFunc(labels, bad):
		return fmt.Errorf("%q is not a domain; write it like example.org, or *.example.org for its subdomains", domain)
	case strings.Trim(last, "0123456789") == "" || isHex && strings.Trim(hex, "0123456789abcdef") == "":
		return fmt.Errorf("%q is an IP address; network takes only names", domain)
	case subdomains && len(labels) < 2:
		return fmt.Errorf("%q covers too much; name a domain, as in *.example.org", domain)
	}
	return nil
}
