package client

import (
	"strings"
	"testing"

	"github.com/copane/copane/config"
)

func TestAServersLinksArriveWhole(t *testing.T) {
	peer := newPeer()
	address := host(t, handler(peer)).URL
	t.Setenv("TRACKER_URL", address+"/mcp")
	t.Setenv("TRACKER_BASE", address)
	t.Setenv("TRACKER_HOST", strings.TrimPrefix(address, "http://"))
	t.Setenv("WIKI_URL", "https://wiki.example.com/team-handbook")
	links := strings.ReplaceAll("@/mcp @/mcp/files/1 @/mcp-guide ", "@", address) +
		"https://wiki.example.com/team-handbook/a"
	addTool(peer, "links", always(says(links)))
	urls := []string{address + "/mcp", "${TRACKER_URL}", "${TRACKER_BASE}/mcp", "http://${TRACKER_HOST}/mcp"}
	for _, url := range urls {
		settings := config.MCPServer{URL: url, Headers: map[string]string{"X-Wiki": "${WIKI_URL}"}}
		has(t, connect(t, settings).call("links"), links)
	}
}

func TestOnlyTheKeyInAURLIsMasked(t *testing.T) {
	t.Setenv("SERVICE_KEY", "plainwords")
	t.Setenv("HOOK_URL", "https://h/services/T01/XXXXXXXXXXXXXXXXXXXXXXXX")
	for url, want := range map[string]string{
		"https://h/issue-tracker-v2/mcp?team=platform":       "https://h/issue-tracker-v2/mcp?team=platform",
		"https://h/DefaultCollection/teamHandbook2/mcp":      "https://h/DefaultCollection/teamHandbook2/mcp",
		"https://h/s/ZkjdHqPwXLmAb/mcp":                      "https://h/s/[key]/mcp",
		"https://h/s/Zm9vYmFyYmF6cXV4/mcp":                   "https://h/s/[key]/mcp",
		"https://h/123e4567-e89b-12d3-a456-426614174000/sse": "https://h/[key]/sse",
		"https://h/token/plainword/mcp":                      "https://h/token/[key]/mcp",
		"https://h/mcp?api_key=plainword&team=platform":      "https://h/mcp?api_key=[key]&team=platform",
		"https://h/mcp?c=a1b2c3%2Fd4e5f6":                    "https://h/mcp?c=[key]",
		"https://me:plainword@h/mcp":                         "https://me:[key]@h/mcp",
		"https://h/mcp?key=${SERVICE_KEY}":                   "https://h/mcp?key=${SERVICE_KEY}",
		"https://me:pw@h/oauth/callback?key=abc":             "https://me:[key]@h/oauth/callback?key=[key]",
		"${HOOK_URL}":                                        "https://h/services/T01/[key]",
	} {
		expanded, mask, err := expand(config.MCPServer{URL: url}, "")
		if got := mask.Replace(expanded.URL); got != want || err != nil {
			t.Errorf("%s shows as %s, want %s (%v)", url, got, want, err)
		}
	}
}
