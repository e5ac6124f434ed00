package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/suggest"
)

// plainKey drops what clients differ in: disabledTools, disabled_tools, disabled-tools.
func plainKey(key string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(key))
}

// restrict reads a key that switches a server or some of its tools off, in the
// spelling of any client. It returns what the key takes, or "" for another key.
func (m *MCPServer) restrict(key string, decode func(into any) error) (takes string, err error) {
	const list = `a list of tools, as in ["delete_issue"]`
	var tools []string
	key = plainKey(key)
	switch key {
	case "disabled", "enabled", "isactive":
		var value *bool
		if err = decode(&value); err == nil && value != nil && *value == (key == "disabled") {
			m.Disabled = true
		}
		return "true or false", err
	case "disabledtools", "excludetools", "excludedtools", "disallowedtools":
		err = decode(&tools)
		m.DisabledTools = append(m.DisabledTools, tools...)
		return list, err
	case "enabledtools", "includetools", "allowedtools", "tools":
		if m.EnabledTools != nil {
			return "the place of its other list of tools; keep one", errors.ErrUnsupported
		}
		err = decode(&m.EnabledTools)
		if m.EnabledTools != nil && len(m.EnabledTools) == 0 {
			m.DisabledTools = append(m.DisabledTools, "*")
		}
		return list, err
	}
	return "", nil
}

func (m MCPServer) restricted() bool {
	return m.Disabled || len(m.DisabledTools)+len(m.EnabledTools) > 0
}

// Parts of keys that forbid something when set, and of those that forbid what they leave out.
const (
	forbidding = "disab exclu deny denied block forbid restrict blacklist sandbox readonly"
	permitting = "enab inclu allow whitelist tools permission active"
)

func hasPart(key, parts string) bool {
	return slices.ContainsFunc(strings.Fields(parts), func(part string) bool { return strings.Contains(key, part) })
}

// mayRestrict reports whether a member that copane does not read looks meant to forbid something.
func (m member) mayRestrict() bool {
	key := plainKey(m.key)
	var value any
	_ = json.Unmarshal(m.value, &value) // the file is valid JSON
	switch {
	case slices.Contains([]string{"<nil>", "[]", "map[]", ""}, fmt.Sprint(value)):
		return false
	case value == false && hasPart(key, forbidding):
		return false
	case value == true && hasPart(key, permitting) && !hasPart(key, forbidding+" only"):
		return false
	case key == "alwaysallow", strings.HasPrefix(key, "autoapprove"): // they only spare questions
		return false
	case key == "mcp": // a section of another client's settings
		return slices.ContainsFunc(m.members(), member.mayRestrict)
	}
	return hasPart(key, forbidding) || hasPart(key, permitting) ||
		suggest.Closest(key, []string{"disabled", "enabled", "disabledtools", "enabledtools", "excludetools"}) != ""
}

// repeated returns a member whose key an earlier one has.
func repeated(members []member) (_ member, found bool) {
	seen := map[string]bool{}
	for _, m := range members {
		if seen[m.key] && m.key != "//" && !strings.Contains(m.key, "comment") {
			return m, true
		}
		seen[m.key] = true
	}
	return member{}, false
}

// switchOff applies the members beside the list of servers.
func (f serversFile) switchOff(servers map[string]MCPServer, m member) error {
	if !slices.Contains([]string{"disabledmcpservers", "disabledmcpjsonservers", "disabledservers"}, plainKey(m.key)) {
		if m.mayRestrict() {
			return f.fault(m.at, fmt.Errorf(`%q is not read, and may be meant to forbid something; `+
				`use "disabled" or "disabledTools" in a server's entry, or deny rules in config.yaml`, m.key))
		}
		return nil
	}
	var names []string
	if json.Unmarshal(m.value, &names) != nil {
		return f.fault(m.at, fmt.Errorf("%s takes a list of the names of servers", m.key))
	}
	for _, name := range names {
		server, ok := servers[name]
		if !ok {
			return f.fault(m.at, fmt.Errorf("%s names %q, which is no server of this file; mend or remove it", m.key, name))
		}
		server.Disabled = true
		servers[name] = server
	}
	return nil
}
