package model

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model/endpoint"
)

// A serverList has the first server of each name.
type serverList []Server

func (l *serverList) add(server Server, detail string) {
	if !slices.ContainsFunc(*l, func(s Server) bool { return s.Name == server.Name }) {
		server.Detail = detail
		*l = append(*l, server)
	}
}

// usable returns those that need nothing more from the user.
func (s *Servers) usable() serverList {
	var servers serverList
	profiles := s.Profiles()
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		profile := profiles[name]
		if profile.ACP != "" {
			servers.add(AgentServer(name, profile), "agent: "+profile.ACP)
			continue
		}
		profile.BaseURL = cmp.Or(profile.BaseURL, endpoint.VendorURL(profile.Provider))
		servers.add(Server{Name: name, Profile: profile}, endpoint.Host(profile.BaseURL))
	}
	for _, vendor := range endpoint.Vendors {
		if os.Getenv(vendor.APIKeyEnv) != "" {
			servers.add(Server{Name: vendor.Name, Profile: vendor.Profile}, "with your "+vendor.APIKeyEnv)
		}
	}
	for _, agent := range agentsOnPath() {
		servers.add(AgentServer(agent.Name, config.Profile{ACP: agent.Command}), "agent: "+agent.Command)
	}
	for _, local := range endpoint.Local {
		servers.add(Server{Name: local.Name, Profile: local.Profile}, endpoint.Host(local.BaseURL))
	}
	return servers
}

// All lists the saved profiles, the services and agents that are at hand, the
// usual local servers, and last the services and agents that are not set up.
func (s *Servers) All() []Server {
	servers := s.usable()
	for _, vendor := range endpoint.Vendors {
		servers.add(Server{Name: vendor.Name, Steps: keySteps(vendor)}, "needs "+vendor.APIKeyEnv)
	}
	for _, agent := range knownAgents {
		servers.add(Server{Name: agent.Name, Steps: installSteps(agent)}, "install "+agent.program())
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

func installSteps(agent knownAgent) string {
	return fmt.Sprintf("copane talks to this agent through the program %s, which is not on your PATH.\n\n"+
		"1. In another terminal, run:\n\n   npm install -g %s\n\n2. Pick %s again.",
		agent.program(), agent.Package, agent.Name)
}
