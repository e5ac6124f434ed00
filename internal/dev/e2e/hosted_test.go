//go:build linux

// Go reads SSL_CERT_FILE on Linux, and not on macOS.

package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/internal/dev/testkit"
)

// standIn answers for a vendor's host. The user's proxy leads every connection to the handler, so none leaves loopback.
func (s *scene) standIn(host string, handler http.HandlerFunc) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		s.t.Fatal(err)
	}
	vendor := httptest.NewUnstartedServer(handler)
	vendor.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	vendor.StartTLS()
	s.t.Cleanup(vendor.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", vendor.Listener.Addr().String())
		if err != nil {
			return
		}
		defer func() { _ = server.Close() }()
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		_, _ = io.Copy(server, client)
	}))
	s.t.Cleanup(proxy.Close)
	s.user.WriteFile("~/vendor.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	s.user.Env = append(s.user.Env, "HTTPS_PROXY="+proxy.URL, "SSL_CERT_FILE="+s.user.Path("~/vendor.pem"))
}

// answerOnWire says "Hello." in the format of the request's path, for 1,000 tokens in and 100 out.
func answerOnWire(w http.ResponseWriter, r *http.Request) {
	switch filepath.Base(r.URL.Path) {
	case "responses":
		fmt.Fprint(w, `{"status":"completed","usage":{"input_tokens":1000,"output_tokens":100},
			"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Hello."}]}]}`)
	case "messages":
		fmt.Fprint(w, `{"type":"message","stop_reason":"end_turn","usage":{"input_tokens":1000,"output_tokens":100},
			"content":[{"type":"text","text":"Hello."}]}`)
	case "completions":
		fmt.Fprint(w, `{"usage":{"prompt_tokens":1000,"completion_tokens":100},
			"choices":[{"message":{"content":"Hello."},"finish_reason":"stop"}]}`)
	default:
		http.NotFound(w, r)
	}
}

// A cloud is what a vendor demands of the requests of one recipe.
type cloud struct {
	host, path, model string
	header, scheme    string // where the key goes, and what comes before it
	variable          string // that holds the key, or else
	command           string // that prints one, which is good for one reply
}

var clouds = map[string]cloud{
	"azure": {
		host: "RESOURCE.openai.azure.com", path: "/openai/v1/responses", model: "gpt-5.5",
		header: "Api-Key", variable: "AZURE_OPENAI_API_KEY",
	},
	"azure-entra": {
		host: "RESOURCE.openai.azure.com", path: "/openai/v1/responses", model: "gpt-5.5",
		header: "Authorization", scheme: "Bearer ",
		command: "az account get-access-token --scope https://cognitiveservices.azure.com/.default --query accessToken -o tsv",
	},
	"bedrock": {
		host: "bedrock-mantle.us-east-2.api.aws", path: "/openai/v1/responses", model: "openai.gpt-5.5",
		header: "Authorization", scheme: "Bearer ", variable: "AWS_BEARER_TOKEN_BEDROCK",
	},
	"bedrock-claude": {
		host: "bedrock-mantle.us-east-1.api.aws", path: "/anthropic/v1/messages", model: "anthropic.claude-opus-5",
		header: "Authorization", scheme: "Bearer ", variable: "AWS_BEARER_TOKEN_BEDROCK",
	},
	"vertex": {
		host: "aiplatform.googleapis.com", model: "google/gemini-3.5-flash",
		path:   "/v1/projects/PROJECT/locations/global/endpoints/openapi/chat/completions",
		header: "Authorization", scheme: "Bearer ", command: "gcloud auth print-access-token",
	},
}

func recipe(t *testing.T, profile string) string {
	page, err := fs.ReadFile(repository, "docs/providers.md")
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		if strings.Contains(string(block[1]), "\n  "+profile+":\n") {
			return string(block[1])
		}
	}
	t.Fatalf("the page has no profile %s (%v)", profile, err)
	return ""
}

func TestTheRecipesOfTheManualMeetEachCloudsDemands(t *testing.T) {
	for profile, c := range clouds {
		t.Run(profile, func(t *testing.T) {
			s := newScene(t)
			s.user.WriteFile(settingsPath, recipe(t, profile))
			if program, args, _ := strings.Cut(c.command, " "); program != "" {
				script := fmt.Sprintf("#!/bin/sh\n[ \"$*\" = %q ] && printf x >>issued && echo secret-$(cat issued)\n", args)
				s.user.WriteFile("~/bin/"+program, script)
				if err := os.Chmod(s.user.Path("~/bin/"+program), 0o755); err != nil {
					t.Fatal(err)
				}
				s.user.Env = append(s.user.Env, "PATH="+s.user.Path("~/bin")+":"+os.Getenv("PATH"))
			} else {
				s.user.Env = append(s.user.Env, c.variable+"=secret-x")
			}
			s.user.Env = append(s.user.Env, "COPANE_API_KEY=for-another-server")
			var expired atomic.Int32
			s.standIn(c.host, func(w http.ResponseWriter, r *http.Request) {
				var body struct{ Model string }
				_ = json.NewDecoder(r.Body).Decode(&body)
				key := c.scheme + "secret-x" + strings.Repeat("x", int(expired.Load()))
				keys := r.Header.Get("Authorization") + r.Header.Get("Api-Key") + r.Header.Get("X-Api-Key")
				switch {
				case r.Header.Get(c.header) != key || keys != key:
					http.Error(w, `{"error":{"message":"bad credentials"}}`, http.StatusUnauthorized)
				case !strings.EqualFold(r.Host, c.host) || r.URL.Path != c.path || body.Model != c.model:
					http.NotFound(w, r)
				default:
					answerOnWire(w, r)
				}
			})
			s.Terminal = s.user.Start("--profile", profile)
			s.WaitFor("ready")
			s.send("one")
			s.waitAll("Hello.", "ready")
			if c.command != "" {
				expired.Add(1)
			}
			s.send("two")
			s.WaitUntil(func(screen string) bool { return strings.Count(screen, "Hello.") == 2 })
			if c.command != "" {
				expired.Add(1) // the doctor runs the command anew
			}
			s.has(s.user.Run("", "doctor", "--profile", profile).Stdout, c.model+" at https://"+c.host+" answered")
		})
	}
}

func TestAHostedModelHasAWindowAndAnEstimatedCost(t *testing.T) {
	s := newScene(t)
	s.standIn("api.anthropic.com", answerOnWire)
	s.user.Env = append(s.user.Env, "ANTHROPIC_API_KEY=made-up")
	flags := []string{"--provider", "anthropic", "--model", "claude-haiku-4-5"}
	s.has(s.user.Run("", append(flags, "-p", "one", "--json")...).Stdout, `"cost":0.0015,"costEstimated":true`)
	s.Terminal = s.user.Start(append(flags, "-c")...)
	s.WaitFor("$0.0015 est.")
	s.send("two")
	s.waitAll("1.1k/200k", "$0.0030 est.", "ready")
	s.send("/context")
	s.WaitFor("Cost so far: $0.0030 est.")
}

func TestAHeadersVariableReachesItsOwnServerAndNothingElse(t *testing.T) {
	const secret = "plain-words-of-a-key"
	s, other := newScene(t), testkit.NewModel(t)
	s.user.WriteFile(settingsPath, fmt.Sprintf("base_url: %s\nmodel: %s\nheaders:\n  X-Pass: ${AZ}\n  X-User: ${HOME}\n",
		s.model.URL, testkit.ModelName))
	s.has(s.user.Run("", "-p", "go").Stderr, "AZ is not set", "X-Pass")

	s.user.Env = append(s.user.Env, "AZ="+secret)
	s.model.Reply(call("run_command", "command", "env | tee environment"))
	s.model.Reply(testkit.Text("Finished."))
	s.has(s.user.Run("", "-p", "go", "--approve", "all", "--debug", s.user.Path("~/debug.log")).Stdout, "Finished.")
	s.has(s.model.Request(1).Header.Get("X-Pass"), secret)
	s.has(s.user.ReadFile("environment"), "HOME="+s.user.Home)
	s.lacks(s.user.ReadFile("environment"), "AZ=")
	s.has(s.user.ReadFile("~/debug.log"), "X-Pass: [hidden]")

	other.Reply(testkit.Text("Elsewhere."))
	s.has(s.user.Run("", "-c", "-p", "go", "--base-url", other.URL).Stdout, "Elsewhere.")
	s.lacks(fmt.Sprint(other.Request(1).Header), secret, "X-Pass")
	_ = filepath.WalkDir(s.user.Home, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
			t.Errorf("%s holds the key", path)
		}
		return nil
	})
}

func TestSpeechAtOpenAIUsesModelsThatLast(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "OPENAI_API_KEY=made-up")
	asked := make(chan string, 1)
	s.standIn("api.openai.com", func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") + " " + r.URL.Path + " " + r.FormValue("model") {
		case "Bearer made-up /v1/audio/transcriptions gpt-transcribe":
			if r.FormValue("languages[]") != "en" || r.Form.Has("language") {
				t.Errorf("the language is given as %v", r.Form)
			}
			fmt.Fprint(w, `{"text":"Sum it"}`)
		case "Bearer made-up /v1/realtime gpt-realtime-2.1-mini":
			conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
			if err != nil {
				return
			}
			defer func() { _ = conn.Close() }()
			_, request, _ := conn.ReadMessage()
			asked <- string(request)
			_ = conn.WriteJSON(map[string]any{"type": "response.output_audio.delta", "delta": []byte("sound\n")})
			_ = conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"response.done","response":{"status":"completed"}}`))
		default:
			http.NotFound(w, r)
		}
	})
	const server = "{base_url: https://api.openai.com/v1}"
	const player = `play: [sh, -c, 'tail -c +45 >>spoken']`
	s.voice(tone, "language: en-GB", "transcribe: "+server, "speak: "+server, player).open()
	s.askAloud("Sum it", testkit.Text("Seven."))
	s.waitSpoken("sound")
	s.has(<-asked, `"type":"response.create"`, `"text":"Seven."`, `"voice":"alloy"`, `"output_modalities":["audio"]`)
}
