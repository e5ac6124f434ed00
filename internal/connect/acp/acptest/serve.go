package acptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

type message struct {
	ID, Params, Result, Error json.RawMessage
	Method                    string
}

type params struct {
	SessionID  string
	Prompt     []struct{ Text string }
	MCPServers []struct {
		Command string
		Args    []string
	}
}

type fake struct {
	Script
	log      *os.File
	in       *json.Decoder
	opened   params
	terminal string
	count    int
	stopped  bool
	signedIn bool
}

// Serve is the agent, in a test binary that was started as one. In any other it skips.
func Serve(t *testing.T) {
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skip("this is the scripted agent, which other tests start")
	}
	f := &fake{in: json.NewDecoder(os.Stdin)}
	data, err := os.ReadFile(filepath.Join(dir, "script"))
	must(err)
	must(json.Unmarshal(data, &f.Script))
	f.log, err = os.OpenFile(filepath.Join(dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(err)
	folder, _ := os.Getwd()
	start, _ := json.Marshal(map[string]any{"pid": os.Getpid(), "folder": folder, "env": os.Environ()})
	fmt.Fprintf(f.log, "start %s\n", start)
	for {
		if m := f.next(); m.ID != nil && m.Method != "" {
			f.answer(m)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (f *fake) next() (m message) {
	if f.in.Decode(&m) != nil {
		syscall.Exit(0) // the testing package forbids os.Exit(0)
	}
	if m.Method != "" {
		fmt.Fprintf(f.log, "%s %s\n", m.Method, m.Params)
	}
	f.stopped = f.stopped || m.Method == "session/cancel"
	return m
}

func (f *fake) answer(m message) {
	refusal := f.Refuse[m.Method]
	f.signedIn = f.signedIn || m.Method == "authenticate"
	if f.AuthMethod != "" && !f.signedIn && m.Method != "initialize" {
		refusal = `{"code":-32000,"message":"Authentication required"}`
	}
	if refusal != "" {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", m.ID, refusal)
		return
	}
	var p params
	must(json.Unmarshal(m.Params, &p))
	for _, step := range f.Before[m.Method] {
		f.step(p.SessionID, step)
	}
	result, more := "{}", ""
	if f.Session != "" {
		more = "," + f.Session
	}
	switch f.count++; m.Method {
	case "initialize":
		result = fmt.Sprintf(`{"protocolVersion":1,"agentCapabilities":%s,"agentInfo":{"name":%q,"version":"1"},`+
			`"authMethods":[{"id":%q,"name":"Log in","description":"Run fake login"}]}`,
			cmp.Or(f.Capabilities, "{}"), f.Name, cmp.Or(f.AuthMethod, "a"))
	case "session/new":
		p.SessionID = fmt.Sprintf("s%d-%d", os.Getpid(), f.count)
		f.opened, result = p, fmt.Sprintf(`{"sessionId":%q%s}`, p.SessionID, more)
	case "session/load":
		f.opened, result = p, "{"+f.Session+"}"
		f.step(p.SessionID, Say("Replayed."))
	case "session/prompt":
		result = fmt.Sprintf(`{"stopReason":%q}`, f.turn(p))
	}
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result)
	for _, step := range f.After[m.Method] {
		f.step(p.SessionID, step)
	}
}

func (f *fake) turn(p params) (stopReason string) {
	steps := []Step{Say("Heard.")}
	for _, block := range p.Prompt {
		for start, scripted := range f.Turns {
			if strings.HasPrefix(block.Text, start) {
				steps = scripted
			}
		}
	}
	f.stopped = false
	for _, step := range steps {
		if step.Kind == "end" {
			return step.Name
		}
		f.step(p.SessionID, step)
	}
	if f.stopped {
		return "cancelled"
	}
	return "end_turn"
}

func (f *fake) step(session string, s Step) {
	switch s.Kind {
	case "update":
		fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":%s}}`+"\n", session, s.JSON)
	case "call":
		f.call(session, s)
	case "tool":
		f.tool(s)
	case "print":
		fmt.Println(s.Name)
	case "crash":
		fmt.Fprintln(os.Stderr, s.Name)
		os.Exit(3)
	case "await":
		for !f.stopped {
			f.next()
		}
	case "serve":
		m := f.next()
		for m.Method != s.Name {
			m = f.next()
		}
		f.answer(m)
	case "hang":
		signal.Ignore(syscall.SIGTERM)
		crash.After(time.Minute, func() { os.Exit(1) }) // should the test fail to end it
		select {}
	}
}

func (f *fake) call(session string, s Step) {
	all := map[string]any{"sessionId": session, "terminalId": f.terminal}
	must(json.Unmarshal([]byte(s.JSON), &all))
	data, _ := json.Marshal(all)
	fmt.Printf(`{"jsonrpc":"2.0","id":"mine","method":%q,"params":%s}`+"\n", s.Name, data)
	m := f.next()
	for m.Method != "" {
		m = f.next()
	}
	fmt.Fprintf(f.log, "%s %s%s\n", s.Name, m.Result, m.Error)
	var created struct{ TerminalID string }
	if json.Unmarshal(m.Result, &created) == nil {
		f.terminal = cmp.Or(created.TerminalID, f.terminal)
	}
}

func (f *fake) tool(s Step) {
	server := exec.Command(f.opened.MCPServers[0].Command, f.opened.MCPServers[0].Args...)
	server.Env = []string{}
	in, err := server.StdinPipe()
	must(err)
	out, err := server.StdoutPipe()
	must(err)
	must(server.Start())
	var m message
	answers := json.NewDecoder(out)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"inner","version":"1"}}}`)
	must(answers.Decode(&m))
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	fmt.Fprintf(in, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", s.Name, s.JSON)
	must(answers.Decode(&m))
	fmt.Fprintf(f.log, "%s %s%s\n", s.Name, m.Result, m.Error)
	must(in.Close())
	must(server.Wait())
}
