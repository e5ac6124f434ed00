//go:build unix

package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/surfaces"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPlace is not under t.TempDir, whose path can be too long for a socket.
func newPlace(t testing.TB) Place {
	dir, err := os.MkdirTemp("/tmp", "sockets")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return Place{Dir: filepath.Join(dir, "s")}
}

type rig struct {
	t        *testing.T
	server   *Server
	conn     net.Conn
	client   *mcp.ClientSession
	cards    chan surfaces.Card
	gone     chan struct{} // a card was withdrawn
	progress chan string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, cards: make(chan surfaces.Card, 2*maxCalls), gone: make(chan struct{}, 2*maxCalls), progress: make(chan string, 1)}
	gate := surfaces.NewGate(surfaces.Options{Ask: func(ctx context.Context, card surfaces.Card) surfaces.Decision {
		r.cards <- card
		<-ctx.Done()
		r.gone <- struct{}{}
		return surfaces.Decision{}
	}})
	echo := func(_ context.Context, call *surfaces.Call) (any, error) {
		return call.Caller + " " + string(call.Params), nil
	}
	looks := 0
	for _, surface := range []surfaces.Surface{{
		ID: "notes",
		Actions: []surfaces.Action{
			{ID: "echo", Effect: surfaces.EffectView, Run: echo, Input: json.RawMessage(`{"properties":{"n":{"type":"integer"}}}`)},
			{ID: "wipe", Confirm: true, Run: echo}, {ID: "read", Run: echo},
			{ID: "slow", Run: func(_ context.Context, call *surfaces.Call) (any, error) {
				call.Report(surfaces.Progress{Message: "copying", Done: 1, Total: 3})
				return <-r.progress, nil
			}},
		},
		Observations: []surfaces.Observation{{ID: "title", Value: func() any { return "Shopping" }}, {ID: "selection", Value: func() any { return nil }}},
	}, {
		ID: "remote", Actions: []surfaces.Action{{ID: "send", Run: echo}},
		Observations: []surfaces.Observation{{ID: "inbox", Value: func() any { looks++; return looks }}},
	}} {
		_, err := gate.Mount(surface)
		check(t, err)
	}
	var err error
	r.server, err = Listen(Options{Place: newPlace(t), Do: gate.Do, Surfaces: func() []surfaces.Surface { return gate.Surfaces()[:1] }})
	check(t, err)
	t.Cleanup(r.server.Close)
	r.conn, err = Dial(r.server.Socket())
	check(t, err)
	r.client, err = mcp.NewClient(&mcp.Implementation{Name: "tester"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { r.progress <- n.Params.Message },
	}).Connect(t.Context(), &mcp.IOTransport{Reader: r.conn, Writer: r.conn}, nil)
	check(t, err)
	return r
}

func (r *rig) call(name, args string) (text string, failed bool) {
	r.t.Helper()
	params := &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)}
	params.SetProgressToken("p")
	result, err := r.client.CallTool(r.t.Context(), params)
	check(r.t, err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (r *rig) wipe(ctx context.Context) {
	go func() { _, _ = r.client.CallTool(ctx, &mcp.CallToolParams{Name: "wipe"}) }()
	<-r.cards
}

func TestActionsAreToolsAndRemoteSurfacesAreLeftOut(t *testing.T) {
	r := newRig(t)
	var names []string
	for tool, err := range r.client.Tools(t.Context(), nil) {
		check(t, err)
		names = append(names, tool.Name)
	}
	if want := []string{"echo", "notes_read", "read", "slow", "wipe"}; !slices.Equal(names, want) {
		t.Errorf("tools %v", names)
	}
	if text, failed := r.call("echo", `{"n":1}`); failed || text != `tester {"n":1}` {
		t.Errorf("echo gave %q", text)
	}
	if text, failed := r.call("echo", `{"n":"x"}`); !failed || !strings.Contains(text, surfaces.CodeInvalidParams) {
		t.Errorf("bad params gave %q", text)
	}
	if text, failed := r.call("read", `{"surface":"remote","observation":"inbox"}`); !failed {
		t.Errorf("a remote surface gave %q", text)
	}
}

func TestObservationsAreResources(t *testing.T) {
	r := newRig(t)
	got := map[string]string{}
	for resource, err := range r.client.Resources(t.Context(), nil) {
		check(t, err)
		read, err := r.client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: resource.URI})
		check(t, err)
		got[resource.URI] = read.Contents[0].Text
	}
	if len(got) != 2 || got["copane://notes/title"] != `{"value":"Shopping"}` || got["copane://notes/selection"] != `{"value":null}` {
		t.Errorf("resources %v", got)
	}
}

func TestProgressIsRelayed(t *testing.T) {
	if text, _ := newRig(t).call("slow", `{}`); text != "copying (1 of 3)" {
		t.Errorf("the client heard %q", text)
	}
}

func TestACancellationADisconnectOrClosingWithdrawsCards(t *testing.T) {
	for name, leave := range map[string]func(*rig, context.CancelFunc){
		"cancel":     func(_ *rig, cancel context.CancelFunc) { cancel() },
		"disconnect": func(r *rig, _ context.CancelFunc) { _ = r.conn.Close() },
		"close":      func(r *rig, _ context.CancelFunc) { r.server.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r.wipe(ctx)
			leave(r, cancel)
			<-r.gone
		})
	}
}

func TestAClientCannotPileUpCards(t *testing.T) {
	r := newRig(t)
	for range maxCalls {
		r.wipe(t.Context())
	}
	if text, failed := r.call("wipe", `{}`); !failed || !strings.Contains(text, "the limit") {
		t.Errorf("got %q", text)
	}
}

func TestRelayEndsQuietlyOnlyIfItsClientLeft(t *testing.T) {
	r := newRig(t)
	conn, err := Dial(r.server.Socket())
	check(t, err)
	check(t, Relay(t.Context(), conn, strings.NewReader(""), io.Discard))

	conn, err = Dial(r.server.Socket())
	check(t, err)
	in, open := io.Pipe()
	defer func() { _ = open.Close() }()
	r.server.Close()
	if err := Relay(t.Context(), conn, in, io.Discard); err == nil || !strings.Contains(err.Error(), "copane has quit") {
		t.Errorf("got %v", err)
	}
}

func listenIn(t *testing.T, place Place, folder string) *Server {
	s, err := Listen(Options{Place: place, Folder: folder, Surfaces: func() []surfaces.Surface { return nil }})
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestFindTakesTheNearestFolderAndItsNewestCopane(t *testing.T) {
	place, long := newPlace(t), "/work/"+strings.Repeat("a long näme/", 40)+"x"
	finds := func(folder string, want ...*Server) {
		t.Helper()
		got, err := place.Find(folder)
		if !slices.EqualFunc(got, want, func(path string, s *Server) bool { return path == s.Socket() }) || (err != nil) != (want == nil) {
			t.Errorf("%.20s: got %v, %v", folder, got, err)
		}
	}
	finds("/work")
	older, inner, _ := listenIn(t, place, "/work"), listenIn(t, place, long), listenIn(t, place, "")
	newer := listenIn(t, place, "/work")
	info, err := os.Stat(older.Socket())
	check(t, err)
	check(t, os.Chtimes(older.Socket(), info.ModTime(), info.ModTime().AddDate(0, 0, -1)))
	finds("/work/src", newer, older)
	finds(long+"/deeper", inner)
	finds("/workshop")
	newer.Close()
	finds("/work", older)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the socket has mode %v", info.Mode())
	}
}

func TestAStaleSocketIsRemoved(t *testing.T) {
	place := newPlace(t)
	s := listenIn(t, place, "/work")
	s.listener.(*net.UnixListener).SetUnlinkOnClose(false)
	s.Close()
	if _, err := place.Find("/work"); err == nil || !strings.Contains(err.Error(), "no copane is running in /work") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Lstat(s.Socket()); err == nil {
		t.Error("the socket is still there")
	}
}

func TestAFolderThatOthersCanEnterIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(dir string) error{
		"open": func(dir string) error { return os.Chmod(dir, 0o755) },
		"link": func(dir string) error { check(t, os.Rename(dir, dir+"2")); return os.Symlink(dir+"2", dir) },
		"foreign": func(dir string) error {
			if os.Chown(dir, os.Getuid()+1, -1) != nil { // only root can give a folder away
				return os.Chmod(dir, 0o770)
			}
			return nil
		},
	} {
		place := newPlace(t)
		s := listenIn(t, place, "/work")
		check(t, spoil(place.Dir))
		_, listening := Listen(Options{Place: place})
		_, finding := place.Find("/work")
		_, dialling := Dial(s.Socket())
		for _, err := range []error{listening, finding, dialling} {
			if err == nil || !strings.Contains(err.Error(), "yours alone") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestCallerName(t *testing.T) {
	for name, want := range map[string]string{
		"": "MCP client", "\x1b\n": "MCP client", "my\x1b[31m \u202e\nclient ✓": "my 31m client", strings.Repeat("é", 999): strings.Repeat("é", nameChars),
	} {
		if got := callerName(&mcp.Implementation{Name: name}); got != want {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func FuzzRefuse(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"initialize"}`)
	f.Add(`{"id":`)
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		if Refuse(strings.NewReader(input), &out, io.EOF); out.Len() > 0 && !json.Valid(out.Bytes()) {
			t.Errorf("wrote %q", out.String())
		}
	})
}
