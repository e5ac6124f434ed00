//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// forcedEdit leaves a model of random weights one thing to say. The bias is towards the tokens that open a call and end it.
const forcedEdit = `{"tool_choice":"required","parallel_tool_calls":false,"logit_bias":{"262":60,"260":30},"tools":[
	{"type":"function","function":{"name":"edit_file","parameters":{"type":"object","additionalProperties":false,
	"required":["path","old","new"],
	"properties":{"path":{"enum":["src/ledger.txt"]},"old":{"enum":["total 8"]},"new":{"enum":["total 7"]}}}}}]}`

// forcedWord ends a reply of random words before the output limit does.
const forcedWord = `{"tools":null,"grammar":"root ::= \"Noted.\""}`

// steerLlama passes requests on to a real server, which makes the second reply an edit and each other a word.
// The first waits for release.
func steerLlama(t *testing.T, address string, release <-chan struct{}) string {
	target, _ := url.Parse(strings.TrimSuffix(address, "/v1"))
	proxy := httputil.NewSingleHostReverseProxy(target)
	var replies atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/chat/completions") {
			select {
			case <-release:
			case <-r.Context().Done():
			}
			forced := forcedWord
			if replies.Add(1) == 2 {
				forced = forcedEdit
			}
			var request map[string]json.RawMessage
			if json.NewDecoder(r.Body).Decode(&request) != nil || json.Unmarshal([]byte(forced), &request) != nil {
				t.Error("the request is not a JSON object")
			}
			data, _ := json.Marshal(request)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func TestMentionQueueApproveAndContinueWithARealLlamaServer(t *testing.T) {
	address, release := testkit.Llama(t, 32768), make(chan struct{})
	s := newScene(t)
	s.Terminal = s.user.Start("--base-url", steerLlama(t, address, release), "--model", "tiny")
	s.WaitFor("tiny")
	s.send("look at @src/ledger.txt please")
	s.WaitFor("esc stop")
	s.send("fix the total")
	s.WaitFor("queued")
	close(release)
	s.waitAll("Noted.", armed, "total 7")
	s.Press("ctrl+y")
	s.waitAll("✓ edit_file", "k/32k", "ready")
	s.fileIs(ledgerPath, mendedLedger)
	s.quit()

	// This goes straight to the server, with all the tools. Its reply may run into the output limit, or be empty.
	result := s.user.Run("", "--base-url", address, "--model", "tiny", "-c", "-p", "and again", "--json")
	if !strings.Contains(result.Stdout, `"usage"`) && !strings.Contains(result.Stdout, "empty reply") {
		t.Errorf("the resumed history was not accepted:\n%s%s", result.Stdout, result.Stderr)
	}
}
