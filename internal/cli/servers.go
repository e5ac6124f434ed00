package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/internal/model/endpoint"
)

// A serverList has the first server of each name.
type serverList []backend.Server

func (l *serverList) add(server backend.Server, detail string) {
	if !slices.ContainsFunc(*l, func(s backend.Server) bool { return s.Name == server.Name }) {
		server.Detail = detail
		*l = append(*l, server)
	}
}

// usableServers are those that need nothing more from the user.
func (m *models) usableServers() serverList {
	var servers serverList
	profiles := m.profiles()
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		profile := profiles[name]
		if profile.ACP != "" {
			servers.add(agentServer(name, profile), "agent: "+profile.ACP)
			continue
		}
		profile.BaseURL = cmp.Or(profile.BaseURL, endpoint.VendorURL(profile.Provider))
		servers.add(backend.Server{Name: name, Profile: profile}, endpoint.Host(profile.BaseURL))
	}
	for _, vendor := range endpoint.Vendors {
		if os.Getenv(vendor.APIKeyEnv) != "" {
			servers.add(backend.Server{Name: vendor.Name, Profile: vendor.Profile}, "with your "+vendor.APIKeyEnv)
		}
	}
	for _, agent := range acp.OnPath() {
		servers.add(agentServer(agent.Name, config.Profile{ACP: agent.Command}), "agent: "+agent.Command)
	}
	for _, local := range endpoint.Local {
		servers.add(backend.Server{Name: local.Name, Profile: local.Profile}, endpoint.Host(local.BaseURL))
	}
	return servers
}

func (m *models) Servers() []backend.Server {
	servers := m.usableServers()
	for _, vendor := range endpoint.Vendors {
		servers.add(backend.Server{Name: vendor.Name, Steps: keySteps(vendor)}, "needs "+vendor.APIKeyEnv)
	}
	for _, agent := range acp.KnownAgents {
		servers.add(backend.Server{Name: agent.Name, Steps: installSteps(agent)}, "install "+agent.Program())
	}
	return servers
}

func keySteps(vendor endpoint.Known) string {
	set := "export " + vendor.APIKeyEnv + "=your-key"
	if runtime.GOOS == "windows" {
		set = "$env:" + vendor.APIKeyEnv + ` = "your-key"`
	}
	return fmt.Sprintf("1. Get a key at %s\n2. Quit copane, and run in your shell:\n\n   %s\n\n"+
		"3. Start copane there, and pick %s again.", vendor.KeyPage, set, vendor.Name)
}

func installSteps(agent acp.Known) string {
	return fmt.Sprintf("copane talks to this agent through the program %s, which is not on your PATH.\n\n"+
		"1. In another terminal, run:\n\n   npm install -g %s\n\n2. Pick %s again.",
		agent.Program(), agent.Package, agent.Name)
}
