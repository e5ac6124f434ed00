package proposal

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A rig is a board behind a real gate.
type rig struct {
	*Board
	t     *testing.T
	gate  *surfaces.Gate
	saved json.RawMessage
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, gate: surfaces.NewGate(surfaces.Options{})}
	descriptor := config.Proposal{Name: "label", InputSchema: json.RawMessage(`{"type":"object"}`)}
	action := Action(func() *Board { return r.Board }, "Triager", descriptor)
	_, err := r.gate.Mount(surfaces.Surface{ID: Surface, Actions: []surfaces.Action{action}})
	if err != nil || r.restart() != nil {
		t.Fatal(err)
	}
	return r
}

// restart goes on in a new session with what was saved.
func (r *rig) restart() (err error) {
	r.Board, err = NewBoard(session.New(session.Options{}), r.saved, func(saved json.RawMessage) { r.saved = saved })
	return err
}

func (r *rig) propose(args string) surfaces.Result {
	return r.gate.Do(r.t.Context(), surfaces.Request{Surface: Surface, Action: "label", Params: json.RawMessage(args)})
}

func TestAProposalWaitsThroughARestartAndTheAgentHearsTheAnswer(t *testing.T) {
	r := newRig(t)
	for _, args := range []string{`{"why":"two\nlines","tags":["a"]}`, `{"n":2}`, `{"n":3}`} {
		if result := r.propose(args); string(result.Data) != `{"status":"pending_client_review","applied":false}` {
			t.Fatalf("got %s, %v", result.Data, result.Error)
		}
	}
	r.session.Decide(r.session.Cards()[1].ID, surfaces.Decision{Note: "Not that."})
	want := `The user dismissed the proposal label {"n":2}. Nothing was applied by that. Not that.`
	if got := r.session.At(0).Notices[0]; got != want {
		t.Error(got)
	}

	if err := r.restart(); err != nil || r.Waiting() != 2 || len(r.session.Cards()) != 2 {
		t.Fatalf("%d wait, with the cards %+v: %v", r.Waiting(), r.session.Cards(), err)
	}
	card := r.session.Cards()[0]
	if card.Caller != "Triager" || card.Text != "why: two\n  lines\ntags: [\"a\"]" || !r.session.Posted(card.ID) {
		t.Errorf("got %+v", card)
	}
	r.session.Decide(card.ID, surfaces.Decision{Approve: true})
	if got := r.session.At(0).Notices[0]; !strings.HasPrefix(got, "The user accepted") || r.Waiting() != 1 {
		t.Errorf("%d wait after %q", r.Waiting(), got)
	}
}

func TestOnlySoManyProposalsWait(t *testing.T) {
	r := newRig(t)
	for range maxWaiting {
		r.propose(`{}`)
	}
	if err := r.propose(`{}`).Error; err == nil || !strings.Contains(err.Message, "already wait") {
		t.Errorf("got %v", err)
	}
	r.session.Decide(r.session.Cards()[0].ID, surfaces.Decision{})
	if err := r.propose(`{}`).Error; err != nil || r.Waiting() != maxWaiting {
		t.Errorf("%d wait: %v", r.Waiting(), err)
	}
}

func TestADamagedRecordLeavesABoardThatWorks(t *testing.T) {
	r := newRig(t)
	r.saved = json.RawMessage(`[{"id":`)
	if r.restart() == nil || r.propose(`{}`).Error != nil || len(r.session.Cards()) != 1 {
		t.Errorf("no error was given, or the cards are %+v", r.session.Cards())
	}
}
