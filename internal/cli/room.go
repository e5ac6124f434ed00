package cli

import (
	"context"

	"github.com/copane/copane/internal/model/provider"
)

// room returns how many bytes of text a message may hold. If the window is not known yet, the server is asked.
func (m *models) room(ctx context.Context) (bytes int, known bool) {
	if server := m.Current(); m.session.Status().Window == 0 && server.ACP == "" && server.Model != "" {
		ctx, cancel := context.WithTimeout(ctx, windowTime)
		defer cancel()
		window := provider.Window(ctx, m.endpoint(server))
		if now := m.Current(); window > 0 && now.BaseURL == server.BaseURL && now.Model == server.Model {
			m.session.SetWindow(window)
		}
	}
	return m.session.Room()
}
