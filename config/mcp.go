package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/yamlfile"
)

// serverTypes holds the spellings of other clients too.
var serverTypes = []string{"stdio", "http", "sse", "streamable-http", "streamable_http", "streamableHttp"}

// loadMCPServers checks MCPServers, and adds to it the servers of the mcp.json
// beside the settings file. Of two with one name, the settings file's is kept.
func (s *Settings) loadMCPServers() error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(s.MCPServers)) {
		if key, err := s.MCPServers[name].check(name); err != nil {
			entry := "mcpServers." + name
			faults = append(faults, s.faultAt(cmp.Or(s.lines[entry+"."+key], s.lines[entry]), err))
		}
	}
	file := serversFile{path: filepath.Join(filepath.Dir(s.path), "mcp.json")}
	var err error
	if file.text, err = textfile.Read(file.path, yamlfile.MaxBytes); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the MCP servers: %w", err)
	}
	servers, err := file.servers()
	for _, name := range slices.Sorted(maps.Keys(s.MCPServers)) {
		if servers[name].restricted() && !s.MCPServers[name].Disabled {
			faults = append(faults, s.Fault("mcpServers."+name, fmt.Errorf(
				"%s switches off the MCP server %q or some of its tools, and this entry would replace that; keep one of the two",
				file.path, name)))
		}
	}
	maps.Copy(servers, s.MCPServers)
	s.MCPServers = servers
	return errors.Join(append(faults, err)...)
}

// ParseMCPServers reads the content of an mcp.json. The error names every fault with its line.
func ParseMCPServers(path string, data []byte) (map[string]MCPServer, error) {
	text, err := yamlfile.Text(path, data)
	if err != nil {
		return nil, err
	}
	return serversFile{path, text}.servers()
}

// check returns a fault, and the key that it lies at. It repeats no value that could be a secret.
func (m MCPServer) check(name string) (key string, err error) {
	switch {
	case m.Disabled:
		return "", nil
	case strings.TrimSpace(name) == "":
		return "", errors.New("an MCP server needs a name")
	case m.Type != "" && !slices.Contains(serverTypes, m.Type):
		key, err = "type", fmt.Errorf("has the unknown type %q; %s", m.Type, suggest.Hint(m.Type, serverTypes[:3]))
	case m.Command == "" && m.URL == "":
		err = errors.New("needs a command to start, or a url to reach")
	case m.Command != "" && m.URL != "":
		key, err = "url", errors.New("has both a command and a url; remove one")
	case m.Type != "" && (m.Type == "stdio") != (m.Command != ""):
		key, err = "type", fmt.Errorf("has the type %s, but stdio goes with a command and the others with a url; remove the type", m.Type)
	case m.Command != "" && len(m.Headers) > 0:
		key, err = "headers", errors.New("has headers, which go with a url; give a command its values in env")
	case m.URL != "" && !isServerURL(m.URL):
		key, err = "url", errors.New("has a url that is not a server's address; write it like http://localhost:3001/mcp")
	default:
		return "", nil
	}
	return key, fmt.Errorf("the MCP server %q %w", name, err)
}

// isServerURL leaves an address with variables to be checked when it is used.
func isServerURL(address string) bool {
	u, err := url.Parse(address)
	return strings.Contains(address, "${") || err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// A serversFile is JSON that other clients read too, so their keys are no fault,
// unless they may be meant to forbid something.
type serversFile struct{ path, text string }

// A member is a key and value of a JSON object. Its value starts at the offset at.
type member struct {
	key   string
	value json.RawMessage
	at    int
}

func (f serversFile) fault(at int, err error) error {
	return yamlfile.Fault(f.path, 1+strings.Count(f.text[:min(at, len(f.text))], "\n"), err)
}

func (f serversFile) servers() (map[string]MCPServer, error) {
	servers := map[string]MCPServer{}
	if strings.TrimSpace(f.text) == "" {
		return servers, nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(f.text), new(json.RawMessage))); ok {
		return servers, f.fault(max(int(syntax.Offset)-1, 0), fmt.Errorf("this is not valid JSON: %w; it takes no comments, and no comma before a bracket", syntax))
	}
	top := member{value: json.RawMessage(f.text)}.members()
	isList := func(m member) bool { return m.key == "mcpServers" || m.key == "servers" }
	beside := slices.DeleteFunc(slices.Clone(top), isList)
	lists := slices.DeleteFunc(slices.Clone(top), func(m member) bool { return !isList(m) })
	if top == nil || len(top) > 0 && len(lists) == 0 ||
		slices.ContainsFunc(lists, func(m member) bool { return m.members() == nil }) {
		return servers, f.fault(0, errors.New(`write the servers as {"mcpServers": {"name": {"command": "..."}}}`))
	}
	var faults []error
	for _, list := range lists {
		for _, entry := range list.members() {
			server, err := f.server(entry)
			if _, twice := servers[entry.key]; twice {
				err = f.fault(entry.at, fmt.Errorf("the MCP server %q is listed twice; remove one", entry.key))
			}
			servers[entry.key], faults = server, append(faults, err)
		}
	}
	for _, m := range beside {
		faults = append(faults, f.switchOff(servers, m))
	}
	return servers, errors.Join(faults...)
}

func (f serversFile) server(entry member) (m MCPServer, _ error) {
	places := map[string]int{}
	if field, twice := repeated(entry.members()); twice {
		return m, f.fault(field.at, fmt.Errorf("%s of the MCP server %q is set twice; remove one", field.key, entry.key))
	}
	for _, field := range entry.members() {
		if field.key == "serverUrl" || field.key == "httpUrl" {
			field.key = "url"
		}
		places[field.key] = field.at
		switch takes, err := m.set(field); {
		case err != nil:
			return m, f.fault(field.at, fmt.Errorf("%s of the MCP server %q takes %s", field.key, entry.key, takes))
		case takes == "" && field.mayRestrict():
			return m, f.fault(field.at, fmt.Errorf(`%q of the MCP server %q is not read, and may be meant to forbid something; `+
				`use "disabled", "enabledTools" or "disabledTools", or remove it`, field.key, entry.key))
		}
	}
	if key, err := m.check(entry.key); err != nil {
		return m, f.fault(cmp.Or(places[key], entry.at), err)
	}
	return m, nil
}

func (m *MCPServer) set(field member) (takes string, err error) {
	texts := map[string]*string{"type": &m.Type, "command": &m.Command, "cwd": &m.Cwd, "url": &m.URL}
	tables := map[string]*map[string]string{"env": &m.Env, "headers": &m.Headers}
	switch {
	case texts[field.key] != nil:
		return "text in quotes", json.Unmarshal(field.value, texts[field.key])
	case tables[field.key] != nil:
		var table map[string]word
		err = json.Unmarshal(field.value, &table)
		*tables[field.key] = map[string]string{}
		for name, value := range table {
			(*tables[field.key])[name] = string(value)
		}
		return `names and values, as in {"NAME": "value"}`, err
	case field.key == "args":
		var words []word
		err = json.Unmarshal(field.value, &words)
		for _, w := range words {
			m.Args = append(m.Args, string(w))
		}
		return `a list, as in ["-y", "name"]`, err
	}
	return m.restrict(field.key, func(into any) error { return json.Unmarshal(field.value, into) })
}

// A word is text, or a number or boolean written without quotes.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if strings.ContainsAny(string(data[:1]), `"{[n`) {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = word(data)
	return nil
}

// members takes valid JSON, and returns nil unless that is an object.
func (m member) members() []member {
	decoder := json.NewDecoder(strings.NewReader(string(m.value)))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	members := []member{}
	for decoder.More() {
		var next member
		key, _ := decoder.Token()
		next.key, _ = key.(string)
		if decoder.Decode(&next.value) != nil {
			break
		}
		next.at = m.at + int(decoder.InputOffset()) - len(next.value)
		members = append(members, next)
	}
	return members
}
