package cli

import (
	"encoding/json"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/model/endpoint"
)

// A lastModel is who answered in a conversation, for resuming it with no model
// set. It holds no key, header or command.
type lastModel struct {
	Provider string `json:"provider,omitempty"`
	BaseURL  string `json:"baseUrl"`
	Model    string `json:"model"`
}

func (m *models) save() json.RawMessage {
	now := m.Current()
	if now.BaseURL == "" || strings.ContainsAny(now.BaseURL, "@?") { // such a URL may hold a key
		return nil
	}
	data, _ := json.Marshal(lastModel{now.Provider, now.BaseURL, now.Model}) // strings always encode
	return data
}

func (m *models) fallBackOn(saved json.RawMessage) error {
	var last lastModel
	if now := m.Current(); now.Model != "" || now.BaseURL != "" || json.Unmarshal(saved, &last) != nil {
		return nil
	}
	server := backend.Server{Name: endpoint.Host(last.BaseURL), Profile: config.Profile{Provider: last.Provider, BaseURL: last.BaseURL, Model: last.Model}}
	for _, known := range m.usableServers() {
		if known.BaseURL == last.BaseURL && known.Provider == last.Provider {
			server = backend.Server{Name: known.Name, Profile: known.WithModel(last.Model)}
			break
		}
	}
	return m.connect(server)
}
