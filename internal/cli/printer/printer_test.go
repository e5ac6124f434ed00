package printer

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/session"
)

const reply = "one\r\ntwo \x1b[2J\r\n"

// turn prints a reply that arrives in two pieces.
func turn(t *testing.T, asJSON bool, split int) (stdout string, _ app.JobOutput) {
	t.Helper()
	var out strings.Builder
	p := New(&out, io.Discard, asJSON, func() {}, nil)
	p.Start("c", "m", session.Usage{})
	p.Event(session.Event{Delta: &session.Delta{Text: reply[:split]}})
	p.Event(session.Event{Delta: &session.Delta{Text: reply[split:]}})
	p.Event(session.Event{Reply: &session.Message{Text: reply}})
	if err := p.Finish(session.Status{Last: session.Done}, false); err != nil {
		t.Fatal(err)
	}
	return out.String(), p.Output()
}

func TestTextIsTheSameWhereverItsDeltasAreCut(t *testing.T) {
	for split := range len(reply) {
		if got, _ := turn(t, false, split); got != "one\ntwo ␛[2J\n" {
			t.Errorf("cut at %d: got %q", split, got)
		}
	}
}

func TestARecordOfEitherFormatReplaysAsText(t *testing.T) {
	want, _ := turn(t, false, 1)
	for _, asJSON := range []bool{false, true} {
		_, record := turn(t, asJSON, 1)
		var out strings.Builder
		if err := New(&out, io.Discard, false, func() {}, nil).Replay("c", "m", record); err != nil || out.String() != want {
			t.Errorf("from JSON %v: got %q, %v", asJSON, out.String(), err)
		}
	}
}

func TestAClosedOutputStopsTheTurnOnce(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	stops := 0
	p := New(writer, io.Discard, true, func() { stops++ }, nil)
	p.Start("c", "m", session.Usage{})
	if err := p.Finish(session.Status{}, false); !errors.Is(err, io.ErrClosedPipe) || stops != 1 {
		t.Errorf("got %v after %d stops", err, stops)
	}
}

func TestWorkThatGoesOnIsNotPrintedAsDone(t *testing.T) {
	for asJSON, want := range map[bool]string{false: "◌ bake: not finished", true: `"running":true`} {
		var out strings.Builder
		result := session.ToolResult{Name: "bake", Background: session.BackgroundRunning}
		New(&out, &out, asJSON, func() {}, nil).Event(session.Event{Result: &result})
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from %q", want, out.String())
		}
	}
}
