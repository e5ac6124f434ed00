//go:build unix

package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/session"
)

// An erratic model streams, calls and fails at random. It moves at the
// monkey's pace and not the clock's, so input lands in mid-stream on any machine.
type erratic struct {
	ticks     chan struct{}
	streaming atomic.Bool

	mu     sync.Mutex
	random *rand.Rand
	calls  int
}

// In these, $ becomes the number of the call. By its "tag" the audit knows it again.
var (
	erraticChanges = []string{
		`edit_file {"tag":$,"path":"src/a.go","old":"x :=","new":"x$, x :=","all":true}`,
		`edit_file {"tag":$,"path":"src/a.go","old":"x :=","new":"\u001b[2J$\n\tx :=","all":true}`,
		`edit_file {"tag":$,"path":"conf.json","old":"80","new":"80$"}`,
		`write_file {"tag":$,"path":"new dir/你\u001b[2J.txt","content":"call $\nb"}`,
		`write_file {"tag":$,"path":"notes.md","content":"# $\n"}`,
		`call {"surface":"changes","action":"delete_file","params":{"tag":$,"path":"empty"}}`,
		`call {"surface":"changes","action":"rename_file","params":{"tag":$,"path":"image.bin","to":"src/$.bin"}}`,
		`run_command {"tag":$,"command":"say $"}`,
		`run_command {"tag":$,"command":"flood $` + strings.Repeat(`\nand more`, 12) + `"}`,
		`run_command {"tag":$,"command":"wait $","timeout_s":0.02}`,
		`run_command {"tag":$,"command":"wait $"}`,
		`run_command {"tag":$,"command":"wait $","background":true}`,
		`run_command {"tag":$,"command":"fork $","background":true}`,
	}
	// No mode or rule lets these pass. A workflow's agent has no others, as it may reach a chat before the audit does.
	erraticAsking = []string{
		`write_file {"tag":$,"path":".copane/$.txt","content":"call $"}`,
		`run_command {"tag":$,"command":"say $ <(a)"}`,
		`run_command {"tag":$,"command":"wait $ <(a)"}`,
	}
	erraticOthers = []string{
		`show_file {"path":"notes.md","start_line":3}`, `show_file {"path":"big","start_line":900,"end_line":950}`, `show_file {"path":"image.bin"}`,
		`read_file {"path":"src/a.go"}`, `read_file {"path":".env"}`, `read_file {"path":"missing"}`, `read_file {"path":`, `nonsense {}`,
		`search_files {"pattern":"x"}`, `list_files {"path":"src"}`, `stop_command {"id":"j1"}`,
		`ask_user {"question":"Which?\u001b[2J","choices":["a","","你好"],"multiple":true}`, `ask_user {"question":"` + strings.Repeat("Why? ", 200) + `"}`,
		`show_pane {"pane":"changes","zoom":true}`, `show_message {"message":1}`, `offer_draft {"text":"next @big"}`,
		`call {"surface":"app-shop","action":"order","params":{}}`, `call {"surface":"app-shop","action":"order","params":{}}`,
		`call {"surface":"mcp-clerk","action":"order","params":{}}`,
		`show_widget {"widget":{"name":"Form","props":{"on_submit":"go"},"children":[{"name":"Input","props":{"name":"a","required":true}},` +
			`{"name":"MultiSelect","props":{"name":"b","options":["x","y"]}},{"name":"FileLink","props":{"path":"big","line":7}}]}}`,
		`show_widget {"pin":true,"widget":{"name":"Table","props":{"columns":["n","你好"],"rows":[` + strings.Repeat(`["$","a b c"],`, 30) + `["1","\u001b[2J"]]}}}`,
		`show_widget {"widget":{"name":"Tabs","children":[{"name":"Tab","props":{"title":"a"},"children":[{"name":"Button","props":{"label":"b","on_click":"c"}}]},` +
			`{"name":"Tab","props":{"title":"d"},"children":[{"name":"BarChart","props":{"labels":["e"],"values":[$]}},{"name":"Diff","props":{"before":"f","after":"g"}}]}]}}`,
		`update_widget {"id":"w1","deltas":[{"op":"remove_child","path":[],"index":0}]}`,
		`update_widget {"id":"w2","pin":true,"deltas":[{"op":"replace_widget","path":[],"widget":{"name":"List","props":{"items":["$","b"]}}}]}`,
	}
)

func (e *erratic) tick() {
	select {
	case e.ticks <- struct{}{}:
	default:
	}
}

func (e *erratic) lastTag() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.calls
}

func (e *erratic) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	changes := erraticChanges
	if strings.Contains(request.Instructions, "scripted workflow") {
		changes = erraticAsking
	}
	deltas, reply, err := e.script(changes)
	defer e.streaming.Store(false)
	for _, delta := range deltas {
		select {
		case <-e.ticks:
		case <-ctx.Done():
			return session.Reply{}, ctx.Err()
		}
		emit(delta)
		e.streaming.Store(true)
	}
	return reply, err
}

// script cuts its text anywhere, also within a character or a control sequence.
func (e *erratic) script(changes []string) (deltas []session.Delta, reply session.Reply, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	random, text := e.random, strings.Repeat(monkeyText, 5)[e.random.IntN(len(monkeyText)):]
	for range random.IntN(12) {
		piece := text[:random.IntN(40)]
		text = text[len(piece):]
		deltas = append(deltas, session.Delta{Text: piece})
		if random.IntN(6) == 0 {
			deltas[len(deltas)-1] = oneOf(random, session.Delta{Reasoning: piece}, session.Delta{Calling: piece}, session.Delta{Warning: piece},
				session.Delta{Break: true}, session.Delta{Retry: &session.Retry{Attempt: 1, Of: 3, At: time.Now().Add(time.Second), Cause: piece}})
		}
	}
	for range oneOf(random, 0, 0, 1, 1, 2, 3) {
		e.calls++
		name, args, _ := strings.Cut(oneOf(random, oneOf(random, changes, erraticOthers)...), " ")
		args = strings.ReplaceAll(args, "$", strconv.Itoa(e.calls))
		call := session.ToolCall{ID: fmt.Sprint("c", e.calls), Name: name, Args: json.RawMessage(args)}
		if !json.Valid(call.Args) {
			call.Args, call.Malformed = json.RawMessage("{}"), args
		}
		reply.ToolCalls = append(reply.ToolCalls, call)
	}
	reply.Usage = &session.Usage{Input: random.IntN(9000), Output: len(deltas)}
	switch random.IntN(24) {
	case 0, 1:
		err = errors.New(monkeyText)
	case 2:
		err = oneOf(random, session.ErrOverflow, session.ErrRefused)
	case 3:
		reply.Stop = session.StopLength
	}
	return deltas, reply, err
}
